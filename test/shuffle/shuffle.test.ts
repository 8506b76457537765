import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { tableFromIPC } from '@uwdata/flechette'
import { describe, expect, test } from 'vitest'
import { fromIPC } from '../../src/arrow/index.ts'
import { hashRows } from '../../src/compute/hash.ts'
import { open } from '../../src/index.ts'
import { shuffle } from '../../src/shuffle/index.node.ts'
import { failureOf, folderWith } from '../io/support/helpers.ts'
import { column, writeParquet } from '../support/writer.ts'
import { forAll, samples } from '../vectors/arbitraries.ts'
import { batchOf, build, field, listOf } from '../vectors/build.ts'
import { ENTRIES, killThreads, MANY_GROUPS, postedMessages, ROWS } from '../workers/support.ts'

const newDirectory = () => join(folderWith({}), 'new/out')
const scanOf = async (options?, bytes = MANY_GROUPS) => (await open(bytes)).scan(options)

async function rowsIn({ files }, form = ENTRIES) {
  const partitions = files.map(() => [])
  for (const [i, { path }] of files.entries()) {
    for await (const batch of fromIPC(readFileSync(path))) partitions[i].push(...batch.toRows(form))
  }
  return partitions
}

describe('the hash', () => {
  const hashOf = (type, values) => [...hashRows([build(type, values)], values.length)]

  test('is the same for every layout of the same values', () => {
    forAll(samples, ({ type, values, make }) => {
      if (JSON.stringify(type).includes('"variant"')) return
      expect([...hashRows([make()], values.length)]).toEqual(hashOf(type, values))
    })
  })

  test('is the same for values that compare as equal', () => {
    expect(hashOf('int8', [-3, 5, null])).toEqual(hashOf('int64', [-3n, 5n, null]))
    expect(hashOf('uint32', [2 ** 32 - 1])).toEqual(hashOf('int64', [2n ** 32n - 1n]))
    expect(hashOf('float32', [-0, 1.5, Number.NaN])).toEqual(hashOf('float64', [0, 1.5, -Number.NaN]))
  })

  test('copes with empty lists in a slice of narrow values', () => {
    const slice = build(listOf('int8'), [[1], []]).slice(1)
    expect([...hashRows([slice], 1)]).toEqual(hashOf(listOf('int8'), [[]]))
  })

  test('stays what it is', () => {
    expect([hashOf('int32', [1, null]), hashOf('string', ['a'])]).toMatchInlineSnapshot(`
      [
        [
          -915904360,
          1363925461,
        ],
        [
          -711082683,
        ],
      ]
    `)
  })
})

describe.each([
  [0, 'auto', undefined],
  [2, 'auto', 'handle'],
  [2, 'transfer', 'transfer'],
  [2, 'ipc', 'ipc'],
])('with %i workers and transfer %s', (workers, transfer, mode) => {
  test('each key is in one file, with its rows whole and in order', async () => {
    const messages = postedMessages()
    const scan = await scanOf({ workers, transfer, batchRows: 100, dictionaries: 'keep', structLayout: 'compact' })
    const result = await shuffle(scan, { by: ['shop.name'], partitions: 4, directory: newDirectory() })
    expect([result.numRows, result.transfer]).toEqual([3000, mode])
    const partitions = await rowsIn(result)
    const keyOf = row => row.shop?.name
    const homes = new Map(partitions.flatMap((rows, i) => rows.map(row => [keyOf(row), i])))
    expect(partitions).toEqual([0, 1, 2, 3].map(i => ROWS.filter(row => homes.get(keyOf(row)) === i)))
    expect(Math.min(...partitions.map(rows => rows.length))).toBeGreaterThan(300)
    expect(result.files.map(({ path }) => tableFromIPC(readFileSync(path)).numRows)).toEqual(
      result.files.map(file => file.numRows),
    )

    const passedOn = messages().flatMap(message =>
      message?.method === 'consume' ? Object.keys(message.value.payload) : [],
    )
    expect([...new Set(passedOn)]).toEqual({ handle: ['handle'], transfer: ['columns'], ipc: ['ipc'] }[mode] ?? [])
  })

  test('batches are converted to the schema of the files', async () => {
    const rows = [{ at: 1000n }, { at: 2001n }]
    const bytes = writeParquet([column('at', 'timestampUs')], rows, { rowGroupRows: 1 })
    const as = async unit => {
      const schema = [field('at', { kind: 'timestamp', unit, utc: false })]
      return shuffle(await scanOf({ workers, transfer }, bytes), {
        by: ['at'],
        partitions: 1,
        directory: newDirectory(),
        schema,
      })
    }
    expect(await rowsIn(await as('ns'), { temporal: 'raw' })).toEqual([[{ at: 1_000_000n }, { at: 2_001_000n }]])
    expect((await failureOf(as('ms'))).location.path).toEqual(['at'])
  })

  test('a failure or a cancellation leaves nothing', async () => {
    const directory = newDirectory()
    const options = { by: ['id'], partitions: 3, directory }
    const damaged = MANY_GROUPS.slice().fill(0xff, MANY_GROUPS.length / 2, MANY_GROUPS.length / 2 + 5000)
    expect(
      (await failureOf(shuffle(await scanOf({ workers, transfer }, damaged), options))).location.rowGroup,
    ).toBeGreaterThan(0)

    const controller = new AbortController()
    const onProgress = ({ rows }) => rows > 1000 && controller.abort('enough')
    await expect(
      shuffle(await scanOf({ workers, transfer, signal: controller.signal, onProgress }), options),
    ).rejects.toBe('enough')
    expect(existsSync(join(directory, '..'))).toBe(false)
  })
})

test('the death of the writer is an error, and leaves nothing', async () => {
  const directory = folderWith({})
  const scan = await scanOf({ workers: 2, onProgress: ({ rows }) => rows === 500 && killThreads() })
  expect((await failureOf(shuffle(scan, { by: ['id'], partitions: 3, directory }))).code).toBe('WORKER')
  expect(readdirSync(directory)).toEqual([])
})

test('an earlier shuffle is replaced only on request, and then wholly', async () => {
  const directory = folderWith({ 'notes.txt': 'mine' })
  const batches = [batchOf({ n: build('int32', [7, 7]) })]
  const first = await shuffle(batches, { by: ['n'], partitions: 3, directory })
  expect((await rowsIn(first)).map(rows => rows.length).sort()).toEqual([0, 0, 2])
  expect((await failureOf(shuffle(batches, { by: ['n'], partitions: 1, directory }))).message).toMatch(
    /earlier shuffle/,
  )
  await shuffle(batches, { by: ['n'], partitions: 1, directory, overwrite: true })
  expect(readdirSync(directory).sort()).toEqual(['notes.txt', 'part-00000.arrow'])
})

test('keys may be nested, and several', async () => {
  const result = await shuffle(await scanOf(), {
    by: ['items.tags', 'counts'],
    partitions: 5,
    directory: newDirectory(),
  })
  const keyOf = row => JSON.stringify([row.items?.map(item => item.tags), row.counts])
  const keys = (await rowsIn(result)).flatMap(rows => [...new Set(rows.map(keyOf))])
  expect(keys.sort()).toEqual([...new Set(ROWS.map(keyOf))].sort())
})

test.each([
  [{ by: ['idd'] }, /"id"/],
  [{ by: [] }, /one or more/],
  [{ partitions: 0 }, /from 1 to/],
])('%j is refused', async (options, message) => {
  const error = await failureOf(
    shuffle(await scanOf(), { by: ['id'], partitions: 2, directory: newDirectory(), ...options }),
  )
  expect([error.code, error.message]).toEqual(['BAD_QUERY', expect.stringMatching(message)])
})
