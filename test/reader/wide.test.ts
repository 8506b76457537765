import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { currentHeap } from '../../src/kernels/heap.ts'
import { expectRows, readRows } from '../support/read.ts'
import { column, list, writeParquet } from '../support/writer.ts'

const namesOf = count => Array.from({ length: count }, (_, i) => `c${i}`)
const rowsOf = (names, count, valueAt) =>
  Array.from({ length: count }, (_, row) => Object.fromEntries(names.map(name => [name, valueAt(row)])))

/** Bytes of WebAssembly memory that a scan holds after its first row. */
async function heldAfterOneRow(bytes, options = {}) {
  const dataset = await open(bytes)
  const before = currentHeap().kernels.allocatedBytes()
  for await (const _ of dataset.scan({ batchRows: 1, ...options }))
    return currentHeap().kernels.allocatedBytes() - before
}

test('a thousand nested columns hold a few kilobytes each between batches', async () => {
  const names = namesOf(1000)
  const fields = names.map(name => list(name, column('element', 'int32')))
  const bytes = writeParquet(
    fields,
    rowsOf(names, 20, row => [row, null]),
  )
  expect(await heldAfterOneRow(bytes)).toBeLessThan(names.length * 10_000)
})

test.each(['keep', 'expand'])(
  "with '%s' a dictionary takes only its page, and eight bytes an entry",
  async dictionaries => {
    const rows = rowsOf(['x'], 20_000, row => `v${row}`)
    const bytes = writeParquet([column('x', 'string')], rows, { encoding: 'RLE_DICTIONARY', codec: 'SNAPPY' })
    // The first scan makes the scratch memory.
    await heldAfterOneRow(bytes, { dictionaries })
    const dictionaryPage = rows.reduce((sum, { x }) => sum + 4 + x.length, 0)
    expect(await heldAfterOneRow(bytes, { dictionaries })).toBeLessThan(
      bytes.length + dictionaryPage + rows.length * (8 + 3),
    )
  },
)

test('a page of several small pieces is read whole, and from any row on', async () => {
  const names = namesOf(600)
  const fields = [list('long', column('element', 'string')), ...names.map(name => column(name, 'int32'))]
  const long = row => Array.from({ length: 3001 }, (_, i) => (i % 7 ? `v${(i + row) % 50}` : null))
  const rows = rowsOf(names, 5, row => row).map((row, i) => ({ long: long(i), ...row }))
  const bytes = writeParquet(fields, rows, { encoding: 'RLE_DICTIONARY' })
  expectRows(await readRows(bytes), rows)
  expectRows(await readRows(bytes, { offset: 3 }), rows.slice(3))
})
