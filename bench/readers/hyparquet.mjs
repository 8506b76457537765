import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { parquetMetadataAsync, parquetReadObjects } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { digestRows } from '../harness/comparable.mjs'

/** One read for each range, which is quicker than the streams of hyparquet's own asyncBufferFromFile. */
export function localFile(path) {
  const descriptor = openSync(path)
  const byteLength = fstatSync(descriptor).size
  return {
    byteLength,
    close: () => closeSync(descriptor),
    slice(start, end = byteLength) {
      const bytes = new Uint8Array(end - start)
      readSync(descriptor, bytes, 0, bytes.length, start)
      return bytes.buffer
    },
  }
}

/** JSON has no bigint, so a filter's 64-bit literals arrive as { bigint: '123' }. */
export const withBigints = filter =>
  filter && JSON.parse(JSON.stringify(filter), (_, value) => (value?.bigint ? BigInt(value.bigint) : value))

/** `opened` parses the footer of a single file beforehand. */
export async function rows({ file, files = [file], schema, columns, filter: given, opened }) {
  const metadata = opened ? await parquetMetadataAsync(localFile(file)) : undefined
  const filter = withBigints(given)
  const pushdown = filter && { filter, usePageIndex: true, useOffsetIndex: true, useBloomFilters: true }
  return {
    async run() {
      const parts = []
      for (const path of files) {
        const local = localFile(path)
        parts.push(await parquetReadObjects({ file: local, metadata, columns, compressors, utf8: false, ...pushdown }))
        local.close()
      }
      return parts
    },
    digest: parts => digestRows(parts.flat(), schema),
  }
}
