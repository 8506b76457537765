import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { batchOf, build } from '../vectors/build.ts'
import { filesIn, newCache, newFolder, rowsOf } from './support.ts'

/** The descriptors that are open. As on Windows, a file that has one cannot be replaced. */
const opened = vi.hoisted(() => new Set())

vi.mock('node:fs', async original => {
  const fs = await original()
  return {
    ...fs,
    openSync(...args) {
      const descriptor = fs.openSync(...args)
      opened.add(descriptor)
      return descriptor
    },
    closeSync(descriptor) {
      opened.delete(descriptor)
      fs.closeSync(descriptor)
    },
    renameSync(from, to) {
      const target = fs.statSync(to, { throwIfNoEntry: false })
      if ([...opened].some(descriptor => fs.fstatSync(descriptor).ino === target?.ino)) throw new Error('EPERM')
      fs.renameSync(from, to)
    },
  }
})
vi.mock('node:fs/promises', async original => {
  const { renameSync } = await import('node:fs')
  return { ...(await original()), rename: async (from, to) => renameSync(from, to) }
})

const batchesOf = n => [batchOf({ n: build('int32', [n]) })]

test('spilled tables share a few descriptors, and keep none when they are idle', async () => {
  const folder = newFolder()
  const cache = newCache({ maxBytes: 0, spillDirectory: folder })
  const tables = []
  for (let n = 0; n < 60; n++) tables.push(await cache.import(batchesOf(n)))
  expect(filesIn(folder)).toHaveLength(60)
  expect(opened.size).toBeLessThanOrEqual(16)
  await expect.poll(() => opened.size, { timeout: 20_000 }).toBe(0)
  for (const [n, table] of tables.entries()) expect(await rowsOf(table)).toEqual([{ n }])
  await cache.dispose()
  expect([opened.size, filesIn(folder)]).toEqual([0, []])
})

test('saving over loaded tables replaces no open file, and they keep their rows', async () => {
  const folder = newFolder()
  const path = join(folder, 'saved')
  const [memory, cache] = [newCache(), newCache({ maxBytes: 0 })]
  const save = async n => (await memory.import(batchesOf(n))).save(path)
  await save(1)
  const loaded = [await cache.load(path), await cache.load(path)]
  await loaded[0].save(path)
  loaded.push(await cache.load(path))
  await Promise.all([save(2), save(2)])
  loaded.push(await cache.load(path))
  expect(await Promise.all(loaded.map(table => rowsOf(table)))).toEqual([1, 1, 1, 2].map(n => [{ n }]))
  expect(filesIn(folder)).toEqual([path])
  await cache.dispose()
  expect(opened.size).toBe(0)
})
