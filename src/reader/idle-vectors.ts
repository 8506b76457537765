import type { DataType, Field } from '../common/data-type.ts'
import { emptyOrNullVector } from '../vectors/create.ts'
import type { Vector } from '../vectors/vector.ts'

let idle: Vector[] | undefined

/**
 * Keeps an empty vector of each common class, with and without nulls. When a collection finds no object of a shape, V8
 * drops the code that it optimized for that shape, and the next scan of many small chunks is slower.
 */
export function keepIdleVectors(): void {
  if (idle) return
  const item: Field = { name: '', type: { kind: 'string' }, nullable: true }
  const types: DataType[] = [
    item.type,
    { kind: 'int32' },
    { kind: 'struct', fields: [] },
    { kind: 'list', item },
    { kind: 'map', key: item, value: item },
  ]
  idle = types.flatMap(type => [emptyOrNullVector(type, 0), emptyOrNullVector(type, 1)])
}
