import { describe, expect, test } from 'vitest'
import { FetchedRanges } from '../../src/viewer/backend/fetched-ranges.ts'
import { noise, serverWith } from '../io/support/helpers.ts'
import { column, writeParquet } from '../support/writer.ts'
import { backendOf, signal, textOf } from './support.ts'

describe('a remote file of many row groups', () => {
  const image = noise(2000)
  const rows = Array.from({ length: 1200 }, (_, id) => ({ image, label: (id * 37) % 20 }))
  const columns = [
    column('image', 'binary', { encoding: 'PLAIN' }),
    column('label', 'int32', { encoding: 'RLE_DICTIONARY' }),
  ]
  const file = writeParquet(columns, rows, { rowGroupRows: 40, codec: 'UNCOMPRESSED', statistics: true })

  test('has each chunk of a filter column requested once, for the count, the map, the cells, a sort and a summary', async () => {
    const server = await serverWith({ 'a.parquet': file })
    const backend = await backendOf(new URL(server.url('a.parquet')))
    server.requests.length = 0
    const where = 'label < 3'
    const [result, block] = await Promise.all([
      backend.query({ where }, signal),
      backend.block({ where, block: 0, columns: [1] }, signal),
    ])
    const labels = rows.map(({ label }) => label).filter(label => label < 3)
    expect([result.numRows, result.rowGroups.length]).toEqual([labels.length, 30])
    expect(block.columns[0].map(textOf)).toEqual(labels.slice(0, 64).map(String))
    await backend.query({ where, sort: { path: ['label'], descending: true } }, signal)
    expect((await backend.summarize({ where, path: ['label'] }, signal)).count).toBe(labels.length)
    expect(server.requests).toHaveLength(30)
  })
})

describe('fetched ranges', () => {
  /** A source whose reads wait until the test settles them. */
  function heldSource() {
    const reads = []
    const source = {
      read: (start, length, signal) =>
        new Promise((resolve, reject) => {
          signal?.addEventListener('abort', () => reject(signal.reason))
          reads.push({ reject, answer: () => resolve(Uint8Array.from({ length }, (_, i) => start + i)) })
        }),
    }
    new FetchedRanges().attach(source)
    return { source, reads }
  }

  test('cancelling a read does not fail another that waits for its bytes', async () => {
    const { source, reads } = heldSource()
    const controller = new AbortController()
    const [first, second] = [source.read(0, 10, controller.signal), source.read(4, 2)]
    controller.abort('cancelled')
    await expect(first).rejects.toBe('cancelled')
    await expect.poll(() => reads.length).toBe(2)
    reads[1].answer()
    expect([...(await second)]).toEqual([4, 5])
  })

  test('a failure is shared by those who wait, and is not kept', async () => {
    const { source, reads } = heldSource()
    const both = Promise.allSettled([source.read(0, 10), source.read(4, 2)])
    reads[0].reject('down')
    expect((await both).map(({ reason }) => reason)).toEqual(['down', 'down'])
    const again = source.read(4, 2)
    reads[1].answer()
    expect([...(await again)]).toEqual([4, 5])
  })
})
