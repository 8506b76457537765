// The kernels' reader stops for bytes, for its budget and for other scans. Its rows must not depend on where.
import { describe, expect, test, vi } from 'vitest'
import { open } from '../../src/index.ts'
import { currentHeap } from '../../src/kernels/heap.ts'
import { ChunkFetcher } from '../../src/reader/chunk-fetcher.ts'
import { RowGroupDecoder } from '../../src/reader/row-group-decoder.ts'
import { ENGINES, expectRows, failure, readRows } from '../support/read.ts'
import { column, draftFile, finishFile, list, struct, WRITTEN_FORM, writeParquet } from '../support/writer.ts'

const fields = [
  column('id', 'int32', { required: true }),
  column('flag', 'boolean'),
  column('word', 'string'),
  list('items', struct('element', [column('name', 'string'), column('price', 'float64')])),
]
const rows = Array.from({ length: 400 }, (_, id) => ({
  id,
  flag: id % 7 === 0 ? null : id % 3 === 0,
  word: id % 5 === 0 ? null : `word ${id % 13}`.repeat(id % 50 === 1 ? 40 : 1),
  items:
    id % 11 === 0
      ? null
      : Array.from({ length: id % 4 }, (_, i) => (i === 2 ? null : { name: `name ${id}`, price: id + i / 4 })),
}))
const keys = { encoding: 'RLE_DICTIONARY', pageRows: 37 }
const forStrings = options => ({ perColumn: leaf => (leaf.type.element.type === 'BYTE_ARRAY' ? options : undefined) })
const LAYOUTS = {
  'rows that span pages': { pageValues: 29 },
  'keys, with an index': { ...keys, codec: 'SNAPPY', pageIndex: true },
  'a dictionary that falls back': { ...keys, dictionaryPages: 5, codec: 'GZIP', checksums: true },
  'prefixes in V2 pages': {
    version: 2,
    pageRows: 53,
    pageIndex: true,
    ...forStrings({ encoding: 'DELTA_BYTE_ARRAY' }),
  },
}
const SCANS = [
  [{}, rows],
  [{ batchRows: 41, dictionaries: 'keep' }, rows],
  [{ batchBytes: 2000, structLayout: 'compact' }, rows],
  [{ offset: 233, limit: 100 }, rows.slice(233, 333)],
  [{ where: 'flag = true', batchBytes: 6000 }, rows.filter(row => row.flag)],
]

/** A source that has to be waited for, so that every column stops for its bytes. */
const slowSource = bytes => ({
  byteLength: bytes.length,
  read: async (offset, length) => bytes.slice(offset, offset + length),
})

describe.each(Object.entries(LAYOUTS))('%s', (_, options) => {
  const bytes = writeParquet(fields, rows, options)

  test('bytes that come a few at a time', async () => {
    const { held, fetch } = ChunkFetcher.prototype
    const arrived = new WeakSet()
    let pieces = 0
    // Each wait brings 1 to 23 bytes, so headers and bodies are cut at all kinds of places.
    const spies = [
      vi.spyOn(ChunkFetcher.prototype, 'held').mockImplementation(function (offset) {
        return arrived.delete(this) ? held.call(this, offset)?.subarray(0, 1 + (pieces++ % 23)) : undefined
      }),
      vi.spyOn(ChunkFetcher.prototype, 'fetch').mockImplementation(function (start, end) {
        return fetch.call(this, start, end).then(() => arrived.add(this))
      }),
    ]
    try {
      for (const [scan, expected] of SCANS) {
        expectRows(await readRows(slowSource(bytes), scan, { verifyChecksums: true }), expected)
      }
    } finally {
      for (const spy of spies) spy.mockRestore()
    }
    expect(pieces).toBeGreaterThan(1000)
  })

  test('scans that take turns in one heap', async () => {
    const results = await Promise.all(
      SCANS.flatMap(([scan]) => [readRows(bytes, scan), readRows(slowSource(bytes), scan)]),
    )
    for (const [i, result] of results.entries()) expectRows(result, SCANS[i >> 1][1])
  })
})

describe('a batch that outgrows its bytes', () => {
  // The first try reads exact rows from 110 on. The shorter one reads under a mask from row 96, a page earlier.
  const passes = id => id >= 110 && id < 290 && id % 2 === 0
  const text = id => (passes(id) ? `${id % 3}`.repeat(9000) : 'x')
  test.each([
    ['flat', column('text', 'string'), text, 760_000],
    ['nested', list('text', column('element', 'string')), id => [text(id), `${id % 5}`], 500_000],
  ])('is read again from an earlier page: %s', async (_, field, valueAt, batchBytes) => {
    const all = Array.from({ length: 10_000 }, (_, id) => ({ wanted: passes(id), text: valueAt(id) }))
    const bytes = writeParquet([column('wanted', 'boolean'), field], all, {
      ...forStrings({ encoding: 'RLE_DICTIONARY', pageRows: 100 }),
    })
    const scan = { columns: ['text'], where: 'wanted = true', batchBytes }
    const shortened = rows => rows.map(({ text }) => String(text).slice(-4))
    for (const engine of ENGINES) {
      expect(shortened(await readRows(bytes, { ...scan, engine }))).toEqual(shortened(all.filter(row => row.wanted)))
    }
  })
})

describe('unusual page headers', () => {
  const options = { ...keys, pageRows: 150, codec: 'SNAPPY' }
  const EDITS = {
    'statistics longer than any usual header': header => {
      if (header.v1) header.v1.statistics = { maxValue: new Uint8Array(20_000) }
    },
    'the details of a second kind of page': header => {
      header.index = {}
    },
  }
  test.each(Object.entries(EDITS))('%s', async (_, pageHeader) => {
    const bytes = writeParquet(fields, rows, options, { pageHeader })
    for (const [scan, expected] of SCANS) {
      expectRows(await readRows(bytes, scan), expected)
      expectRows(await readRows(slowSource(bytes), scan), expected)
    }
  })

  test('pages of other types, and pages without values, are passed over', async () => {
    const draft = draftFile(fields, rows, options)
    const none = new Uint8Array(0)
    const pageOf = (header, values) => ({ header, repetitions: none, definitions: none, values })
    for (const { pages } of draft.rowGroups[0].chunks) {
      pages.splice(2, 0, pageOf({ type: 'INDEX_PAGE', index: {} }, new Uint8Array(9)), pageOf({ type: 17 }, none))
      pages.splice(5, 0, pageOf({ type: 'DATA_PAGE', v1: { numValues: 0, encoding: 'PLAIN' } }, none))
    }
    const bytes = finishFile(draft)
    for (const [scan, expected] of SCANS) expectRows(await readRows(bytes, scan), expected)
  })
})

describe("the kernels' memory is given back", () => {
  const options = { ...keys, dictionaryPages: 5, codec: 'SNAPPY', pageIndex: true, rowGroupRows: 250 }
  const bytes = writeParquet(fields, rows, options)
  const damaged = draftFile(fields, rows, options)
  damaged.rowGroups[1].chunks[3].pages[3].values = Uint8Array.of(33)

  const ENDINGS = {
    'after whole scans': async () => {
      for (const [scan] of SCANS) await readRows(bytes, scan)
    },
    'when a loop is left': async () => {
      for await (const _ of (await open(bytes)).scan({ batchRows: 10 })) break
    },
    'after a damaged page': () => expect(readRows(finishFile(damaged))).rejects.toEqual(failure('CORRUPT', '33 bits')),
    'after a limit': () =>
      expect(readRows(bytes, {}, { limits: { rowBytes: 200 } })).rejects.toEqual(failure('LIMIT', 'rowBytes')),
    'after a source fails': async () => {
      const source = slowSource(bytes)
      const dataset = await open({ ...source, read: (offset, length) => source.read(offset, length) })
      source.read = () => Promise.reject(new Error('unplugged'))
      await expect(dataset.scan().toRows()).rejects.toEqual(failure('IO'))
    },
    'after cancelling': async () => {
      const controller = new AbortController()
      const scan = (await open(slowSource(bytes))).scan({ batchRows: 10, signal: controller.signal })
      const consume = async () => {
        for await (const _ of scan) controller.abort(new Error('enough'))
      }
      await expect(consume()).rejects.toThrow('enough')
    },
  }
  test.each(Object.entries(ENDINGS))('%s', async (_, run) => {
    // The first run leaves the buffers that all readers share at their full size.
    await run()
    const heap = currentHeap()
    const before = heap.kernels.allocatedBytes()
    await run()
    expect(currentHeap()).toBe(heap)
    expect(heap.kernels.allocatedBytes()).toBe(before)
  })
})

test('a file whose many chunks all claim to be huge is read in a few heaps', async () => {
  const wide = Array.from({ length: 200 }, (_, i) => column(`c${i}`, 'int32'))
  const row = Object.fromEntries(wide.map((_, i) => [`c${i}`, i]))
  const footer = ({ rowGroups }) => {
    for (const { meta } of rowGroups[0].columns) meta.totalUncompressedSize = 2 ** 30
  }
  const dataset = await open(writeParquet(wide, [row], {}, { footer }))
  const { Instance } = WebAssembly
  let instances = 0
  WebAssembly.Instance = new Proxy(Instance, {
    construct(_, [module, imports]) {
      instances++
      return new Instance(module, imports)
    },
  })
  try {
    expect(await dataset.scan().toRows(WRITTEN_FORM)).toEqual([row])
  } finally {
    WebAssembly.Instance = Instance
  }
  expect(instances).toBeGreaterThan(1)
  expect(instances).toBeLessThan(20)
})

test('false indexes in many columns cost one restart, not one for each', async () => {
  const wide = Array.from({ length: 20 }, (_, i) => column(`c${i}`, 'int32'))
  const all = Array.from({ length: 12 }, (_, row) => Object.fromEntries(wide.map((_, i) => [`c${i}`, row + i])))
  const offsetIndex = ({ pages }) => Object.assign(pages[1], { firstRow: 3 })
  const bytes = writeParquet(wide, all, { pageRows: 4, pageIndex: true }, { offsetIndex })
  const closed = vi.spyOn(RowGroupDecoder.prototype, 'close')
  try {
    expectRows(await readRows(bytes, { offset: 5 }), all.slice(5))
    expect(closed).toHaveBeenCalledTimes(2)
  } finally {
    closed.mockRestore()
  }
})
