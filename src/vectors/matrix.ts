import { type DataType, describeType } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { arrayClassOf } from './typed-arrays.ts'
import type { ListVector, Matrix, Vector } from './vector.ts'

/** Copies lists of numbers, which must all have one length and no nulls, into one typed array. */
export function matrixOf(type: DataType, chunks: readonly Vector[], path?: readonly string[]): Matrix {
  const refuse = (reason: string): never => {
    throw new ParquetError('BAD_QUERY', `A matrix needs lists of numbers, of one length and without nulls: ${reason}`, {
      path,
    })
  }
  if (type.kind !== 'list' || !/^(u?int|float)\d/.test(type.item.type.kind)) {
    return refuse(`this is ${describeType(type)}`)
  }
  let rows = 0
  let width = 0
  const parts = chunks.map(chunk => {
    const list: ListVector = chunk.as('list')
    const { offsets } = list
    const items = list.items()
    for (let row = 0; row < list.length; row++, rows++) {
      const length = offsets[row + 1] - offsets[row]
      if (list.isNull(row)) refuse(`row ${rows} is null`)
      if (items.nullCount && list.items(row).nullCount) refuse(`row ${rows} holds a null`)
      if (rows === 0) width = length
      if (length !== width) refuse(`row ${rows} has ${length} items, and row 0 has ${width}`)
    }
    return items
  })
  const Class = type.item.type.kind === 'float16' ? Float32Array : arrayClassOf(type.item.type)
  const values = new Class(rows * width) as Matrix['values']
  let at = 0
  for (const items of parts) {
    const isStoredAsIs = 'values' in items && items.values instanceof Class
    values.set((isStoredAsIs ? items.values : items.toArray({ json: false, int64: 'bigint' })) as never, at)
    at += items.length
  }
  return { values, rows, width }
}
