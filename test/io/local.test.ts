import {
  appendFileSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join, relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { resolveSources } from '../../src/io/resolve.ts'
import { expectBytes, failureOf, folderWith, noise, openSource } from './support/helpers.ts'

const PARQUET = 'PAR1....PAR1'
const tree = paths => folderWith(Object.fromEntries(paths.map(path => [path, PARQUET])))
const namesIn = async (folder, source) => (await resolveSources(source)).map(file => relative(folder, file.source.name))

describe('a file', () => {
  const bytes = noise(5_000_000)

  test('is read by range, into the given buffer', async () => {
    const file = await openSource(pathToFileURL(join(folderWith({ 'a b#1': bytes }), 'a b#1')))
    const into = new Uint8Array(100)
    file.readInto(7, into.subarray(0, 50))
    expectBytes(into.subarray(0, 50), bytes.subarray(7, 57))
    expectBytes(await file.read(3, 4_900_000), bytes.subarray(3, 4_900_003))
  })

  test.each([
    ['appended to', path => appendFileSync(path, 'x')],
    ['cut', path => writeFileSync(path, 'x')],
    ['rewritten', path => writeFileSync(path, noise(bytes.length, 2))],
    ['replaced by one of the same size and time', path => renameSync(`${path}2`, path)],
    ['deleted', path => rmSync(path)],
  ])('that is %s after opening is an error', async (_, change) => {
    const path = join(folderWith({ a: bytes, a2: bytes }), 'a')
    for (const each of [path, `${path}2`]) utimesSync(each, 1000, 1000)
    const [used, unused] = [await openSource(path), await openSource(path)]
    await used.read(0, 10)
    change(path)
    for (const file of [used, unused]) {
      for (const length of [10, 4_900_000]) {
        expect(await failureOf(() => file.read(0, length))).toMatchObject({ code: 'IO', location: { file: path } })
      }
    }
  })

  test('has a version that follows its modification time', async () => {
    const path = join(folderWith({ a: 'x' }), 'a')
    const before = (await openSource(path)).version
    expect((await openSource(path)).version).toBe(before)
    utimesSync(path, 5, 5)
    expect((await openSource(path)).version).not.toBe(before)
  })

  test.runIf(existsSync('/proc/self/fd'))('holds few descriptors, and none when idle', async () => {
    const count = () => readdirSync('/proc/self/fd').length
    const path = join(folderWith({ a: bytes }), 'a')
    const files = await Promise.all(Array.from({ length: 40 }, () => openSource(path)))
    const before = count()
    const reads = files.map((file, i) => file.read(i, 4_300_000))
    expect(count() - before).toBeLessThanOrEqual(17)
    for (const [i, read] of reads.entries()) expectBytes(await read, bytes.subarray(i, i + 4_300_000))
    await expect.poll(count, { timeout: 20_000 }).toBeLessThanOrEqual(before)
    expectBytes(await files[0].read(0, 4), bytes.subarray(0, 4))
  })
})

describe('a directory', () => {
  test('gives its Parquet files in order, and nothing that writers leave beside them', async () => {
    const kept = ['000000_0', '_k=1/d.parquet', 'a.parquet', 'b/c.snappy.parquet', 'b.PARQUET', 'data.bin']
    const folder = tree([
      ...kept,
      '.a.parquet.crc',
      '_metadata',
      '_temporary/0/e.parquet',
      '.git/f.parquet',
      'g.parquet.tmp',
    ])
    for (const name of ['_SUCCESS', 'README', 'notes.txt']) writeFileSync(join(folder, name), 'text')
    expect(await namesIn(folder, folder)).toEqual(kept)
  })

  test('may itself have a hidden name, and may hold links and loops', async () => {
    const folder = tree(['_staging/a.parquet', 'elsewhere/b.parquet'])
    symlinkSync('../elsewhere', join(folder, '_staging/link'))
    symlinkSync('.', join(folder, '_staging/loop'))
    expect(await namesIn(folder, join(folder, '_staging'))).toEqual(['_staging/a.parquet', '_staging/link/b.parquet'])
  })

  test.each([
    ['', /No Parquet files in the folder/],
    ['*.parquet', /No Parquet files match/],
    ['missing.parquet', /No such file/],
  ])('with nothing at "%s" says so', async (path, reason) => {
    const error = await failureOf(resolveSources(join(folderWith({ _SUCCESS: '', 'a.csv': 'a,b' }), path)))
    expect(error.code).toBe('IO')
    expect(error.reason).toMatch(reason)
  })
})

test.each([
  ['*.parquet', ['[a].parquet', 'a (1).parquet', 'a.parquet']],
  ['[a].parquet', ['[a].parquet']],
  ['[!b].parquet', ['a.parquet']],
  ['a (?).parquet', ['a (1).parquet']],
  ['**/?.parquet', ['[x]/e.parquet', 'a.parquet', 'p/b.parquet', 'p/q/c.parquet']],
  ['*/*.parquet', ['[x]/e.parquet', 'p/b.parquet']],
  ['p*', ['p/b.parquet', 'p/q/c.parquet']],
  ['p/*/', ['p/q/c.parquet']],
  ['{p/q,none}/*.parquet', ['p/q/c.parquet']],
  ['*/_hidden/*', ['p/_hidden/d.parquet']],
  ['[x]/*.parquet', ['[x]/e.parquet']],
])('the glob %s', async (glob, expected) => {
  const top = ['a.parquet', '[a].parquet', 'a (1).parquet', '.a.parquet']
  const folder = tree([...top, 'p/b.parquet', 'p/q/c.parquet', 'p/_hidden/d.parquet', '[x]/e.parquet'])
  expect(await namesIn(folder, `${folder}/${glob}`)).toEqual(expected)
})

describe('key=value folders', () => {
  const valuesAt = async (paths, source) => {
    const folder = join(tree(paths.map(path => `run=5/table/${path}`)), 'run=5/table')
    const files = await resolveSources(
      Array.isArray(source) ? source.map(path => join(folder, path)) : join(folder, source),
    )
    return files.map(file => Object.fromEntries(file.partitionValues))
  }

  test('are unescaped', async () => {
    const folders = ['a%3Db=50%', 'k=', 'k=S%C3%A3o+x%2Fy=z', 'k=__HIVE_DEFAULT_PARTITION__']
    const paths = folders.map(folder => `${folder}/x=1.parquet`)
    expect(await valuesAt(paths, '')).toEqual([{ 'a=b': '50%' }, { k: '' }, { k: 'São+x/y=z' }, { k: null }])
  })

  test.each([
    ['', { y: '1', m: '2' }],
    ['y=1', { m: '2' }],
    ['y=1/m=2/a.parquet', {}],
    ['y=1/*/*.parquet', { y: '1', m: '2' }],
    [['y=1/m=2/a.parquet'], { y: '1', m: '2' }],
  ])('of %j are %j', async (source, expected) => {
    expect(await valuesAt(['y=1/m=2/a.parquet'], source)).toEqual([expected])
  })
})
