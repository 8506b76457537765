import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { RangeReader } from '../../src/io/range-reader.ts'
import { expectBytes, failureOf, noise, openSource } from './support/helpers.ts'

const bytes = noise(100)
const sourceWith = (read, more?) => ({ byteLength: bytes.length, name: 'mine', read, ...more })
const slice = (offset, length) => bytes.subarray(offset, offset + length)

test.each([
  ['a Uint8Array', bytes],
  ['an ArrayBuffer', bytes.buffer],
  ['part of a Buffer', Buffer.concat([Buffer.alloc(3), bytes]).subarray(3)],
  ['an ArrayBuffer of another realm', runInNewContext('Uint8Array.from(bytes).buffer', { bytes })],
  ['a Blob', new Blob([bytes])],
  ['a ByteSource', sourceWith(slice)],
  ['an asynchronous ByteSource', sourceWith(async (offset, length) => Buffer.from(slice(offset, length)))],
  ['a data URL', `data:;base64,${Buffer.from(bytes).toString('base64')}`],
])('%s is read by range', async (_, source) => {
  const file = await openSource(source)
  const part = await file.read(10, 20)
  expect(file.byteLength).toBe(100)
  expect(part.constructor).toBe(Uint8Array)
  expectBytes(part, bytes.subarray(10, 30))
})

test.each([[undefined], [null], [5], [{}], [[]], [''], [[[bytes]]], [sourceWith(slice, { byteLength: -1 })]])(
  '%j is no source',
  async source => expect((await failureOf(openSource(source))).code).toBe('BAD_QUERY'),
)

test.each([
  ['throws', () => JSON.parse('{')],
  ['rejects', () => Promise.reject('no')],
  ['returns too few bytes', offset => slice(offset, 1)],
  ['returns too many bytes', () => bytes],
  ['returns nothing', () => {}],
])('a ByteSource that %s is an IO error', async (_, read) => {
  const file = await openSource(sourceWith(read))
  expect(await failureOf(file.read(5, 10))).toMatchObject({ code: 'IO', location: { file: 'mine', offset: 5 } })
})

test('a ByteSource may use one buffer for every read', async () => {
  const scratch = new Uint8Array(10)
  const file = await openSource(sourceWith(offset => scratch.fill(offset)))
  const parts = await Promise.all([file.read(1, 10), file.read(2, 10)])
  expect(parts.map(part => part[0])).toEqual([1, 2])
})

test('a ByteSource whose version moves on is an error', async () => {
  const source = sourceWith(slice, { version: '1' })
  const file = await openSource(source)
  source.version = '2'
  expect((await failureOf(file.read(0, 1))).reason).toMatch(/has changed/)
})

test('ByteSources without names are not taken for each other', async () => {
  const [a, b] = [0, 1].map(() => sourceWith(slice, { name: undefined, version: '1' }))
  expect((await openSource(a)).identity).toBe((await openSource(a)).identity)
  expect((await openSource(a)).identity).not.toBe((await openSource(b)).identity)
})

test('a read that never answers can be cancelled', async () => {
  const controller = new AbortController()
  const read = (await openSource(sourceWith(() => new Promise(() => {})))).read(0, 1, controller.signal)
  controller.abort('enough')
  await expect(read).rejects.toBe('enough')
})

test('a buffer that was transferred is an error', async () => {
  const { buffer } = noise(10)
  const file = await openSource(buffer)
  structuredClone(buffer, { transfer: [buffer] })
  expect((await failureOf(() => file.read(0, 1))).code).toBe('IO')
})

test('a ByteSource is asked for exactly the ranges wanted, and for none outside the file', async () => {
  const asked = []
  const counters = { bytesRead: 0, requests: 0 }
  const file = await openSource(sourceWith((offset, length) => asked.push([offset, length]) && slice(offset, length)))
  const reader = new RangeReader(file, counters)
  await Promise.all([reader.read(0, 10), reader.read(11, 5)])
  expect((await failureOf(reader.read(95, 6))).code).toBe('CORRUPT')
  expect((await failureOf(reader.read(-1, 6))).code).toBe('CORRUPT')
  expect((await failureOf(reader.read(1, Number.NaN))).code).toBe('CORRUPT')
  expect(asked.flat()).toEqual([0, 10, 11, 5])
  expect(counters).toEqual({ bytesRead: 15, requests: 2 })
})
