// Scans over HTTP. Each run has a data set that has just been opened: one footer is known, and nothing else is cached.
import { asyncBufferFromUrl, parquetMetadataAsync, parquetQuery, parquetReadObjects } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { open } from 'intarsia'
import { Digest } from '../harness/digest.mjs'
import { withBigints } from './hyparquet.mjs'
import { digestTable } from './intarsia.mjs'

/** How many files hyparquet is given at once, as it has no notion of a data set. */
const FILES_AT_ONCE = 64

const digestCount = count => new Digest().addRows([{ count: BigInt(count) }])

/** `method` is toTable, count or estimate. */
export function intarsia({ urls, scan, method }) {
  let dataset
  return {
    async before() {
      dataset = await open(urls)
    },
    run: () => dataset.scan(scan)[method](),
    digest: { toTable: digestTable, count: digestCount }[method],
  }
}

export function hyparquet({ urls, sizes, scan: { limit }, filter: given, method }) {
  const filter = withBigints(given)
  let first
  async function openFile(index) {
    const file = await asyncBufferFromUrl({ url: urls[index], byteLength: sizes[index] })
    return { file, metadata: await parquetMetadataAsync(file) }
  }
  async function read(index) {
    const opened = index === 0 ? first : await openFile(index)
    if (method === 'count' && !filter) return Number(opened.metadata.num_rows)
    const options = { ...opened, compressors, utf8: false, filter, useOffsetIndex: true, usePageIndex: true }
    if (method === 'count') return (await parquetReadObjects({ ...options, columns: Object.keys(filter) })).length
    return (filter && limit ? parquetQuery : parquetReadObjects)({ ...options, rowEnd: limit })
  }
  return {
    async before() {
      first = await openFile(0)
    },
    async run() {
      const results = []
      let next = 0
      async function readInTurn() {
        for (let index = next++; index < urls.length; index = next++) results[index] = await read(index)
      }
      await Promise.all(Array.from({ length: FILES_AT_ONCE }, readInTurn))
      return method === 'count' ? results.reduce((sum, count) => sum + count) : results.flat().slice(0, limit)
    },
    digest: method === 'count' ? digestCount : rows => new Digest().addRows(rows),
  }
}
