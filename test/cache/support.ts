import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { columnsOf } from '../../src/vectors/batch.ts'
import { buffersOf } from '../../src/vectors/shared-buffers.ts'
import { folderWith } from '../io/support/helpers.ts'
import { column, list, map, struct, WRITTEN_FORM, writeParquet } from '../support/writer.ts'

export const ORDER_FIELDS = [
  column('id', 'int32', { required: true }),
  column('zone', 'int32'),
  column('city', 'string'),
  struct('buyer', [column('age', 'int16'), column('score', 'float64')]),
  list('items', struct('element', [column('price', 'int32'), column('tag', 'string')])),
  map('notes', column('key', 'string', { required: true }), column('value', 'int32')),
]

export function orders(count, firstId = 0) {
  return Array.from({ length: count }, (_, i) => ({
    id: firstId + i,
    zone: i % 11 === 0 ? null : (i * 7) % 13,
    city: ['Oslo', 'Lima', null, 'Accra', 'Hanoi'][(i * 3) % 5],
    buyer: i % 4 === 1 ? null : { age: i % 9 === 0 ? null : i % 80, score: (i % 17) / 4 },
    items: i % 7 === 3 ? null : Array.from({ length: i % 3 }, (_, k) => ({ price: (i * 31 + k) % 500, tag: `t${k}` })),
    notes: i % 2 === 0 ? [['n', i % 5]] : [],
  }))
}

/** Text is written with dictionaries. */
export function ordersBytes(rows, options = {}) {
  const perColumn = leaf => (leaf.type.dataType.kind === 'string' ? { encoding: 'RLE_DICTIONARY' } : {})
  return writeParquet(ORDER_FIELDS, rows, { pageRows: 100, pageIndex: true, statistics: true, perColumn, ...options })
}

export const newFolder = () => folderWith({})
export const filesIn = folder => readdirSync(folder).map(name => join(folder, name))

export function fileOf(bytes) {
  const path = join(newFolder(), 'table.parquet')
  writeFileSync(path, bytes)
  return path
}

/** A cache that lasts as long as the test. */
export function newCache(options = {}) {
  const cache = new BatchCache({ maxBytes: 2 ** 30, ...options })
  onTestFinished(() => cache.dispose())
  return cache
}

export async function batchesOf(bytes, options) {
  return (await (await open(bytes)).scan(options).toTable()).batches
}

export const rowsOf = (table, options?) => table.scan(options).toRows(WRITTEN_FORM)

export function buffersIn(batches) {
  const buffers = new Set()
  for (const batch of batches) for (const vector of columnsOf(batch)) buffersOf(vector, buffers)
  return buffers
}

export const totalBytes = buffers => [...buffers].reduce((sum, buffer) => sum + buffer.byteLength, 0)

/** A source that counts what is read from it, and can be made to fail or to wait. */
export function watchedSource(bytes, extra = {}) {
  const source = {
    byteLength: bytes.length,
    bytesRead: 0,
    beforeRead: () => undefined,
    async read(offset, length) {
      await source.beforeRead(offset)
      source.bytesRead += length
      return bytes.subarray(offset, offset + length)
    },
    ...extra,
  }
  return source
}
