// The keys of a scan's `orderBy`: checked against its schema, and found in its batches.
import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { badQuery } from '../../common/errors.ts'
import { type FieldPath, pathKey } from '../../common/field-path.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import type { SortKey } from '../../scan/provider.ts'
import { findByName } from '../../schema/find-by-name.ts'
import { formatPath } from '../../schema/format-path.ts'
import { bindSortKeys } from '../sort-keys.ts'

export interface RowKey extends SortKey {
  readonly type: DataType
  /** Whether the leaf or a struct above it may be null. */
  readonly nullable: boolean
  /** Set if the key is a column that the scan adds, which has no statistics and which no filter can test. */
  readonly extra?: 'rowNumber' | 'fileName'
  /** The path as text. */
  readonly name: string
}

const WHY_UNORDERED: Partial<Record<DataType['kind'], string>> = {
  struct: 'Name one of its fields',
  list: 'A row has many values there, or none',
  map: 'A row has many values there, or none',
  variant: 'Its values have no one type to be compared in',
  interval: 'Intervals have no order',
  geometry: 'Geometries have no order',
  geography: 'Geometries have no order',
}

/** Any column can be a key, whether or not it is selected. A column that is named again is left out. */
export function rowKeysOf(plan: ScanPlan): RowKey[] {
  const extras = plan.schema.slice(plan.fields.length)
  const { schema: stored } = plan.provider
  const schema = extras.length > 0 ? [...stored.filter(({ name }) => !findByName(extras, name)), ...extras] : stored
  const keys = new Map<string, RowKey>()
  for (const key of bindSortKeys(plan.query?.orderBy ?? [], schema)) {
    const name = formatPath(schema, key.path)
    const { type, nullable } = leafAt(schema, key.path, name)
    const extra = findByName(extras, key.path[0]) && (type.kind === 'string' ? 'fileName' : 'rowNumber')
    if (!keys.has(pathKey(key.path))) keys.set(pathKey(key.path), { ...key, type, nullable, extra, name })
  }
  return [...keys.values()]
}

function leafAt(schema: readonly Field[], path: FieldPath, name: string): Pick<RowKey, 'type' | 'nullable'> {
  let type: DataType = { kind: 'struct', fields: schema }
  let nullable = false
  let depth = 0
  for (; depth < path.length && type.kind === 'struct'; depth++) {
    const field = findByName(type.fields, path[depth]) as Field
    type = field.type
    nullable ||= field.nullable
  }
  const reason = WHY_UNORDERED[type.kind]
  if (!reason) return { type, nullable }
  const subject = depth < path.length ? formatPath(schema, path.slice(0, depth)) : 'it'
  const kind =
    type.kind === 'struct' || type.kind === 'list' || type.kind === 'map' ? `a ${type.kind}` : describeType(type)
  throw badQuery(`Cannot order by ${name}: ${subject} is ${kind}. ${reason}`)
}

/** The index of each field on a path of structs, among its siblings. Undefined if `fields` lack the path. */
export function indicesOf(fields: readonly Field[], [name, ...rest]: FieldPath): number[] | undefined {
  const index = fields.findIndex(field => field.name === name)
  if (index < 0) return undefined
  const { type } = fields[index]
  const below = type.kind === 'struct' ? indicesOf(type.fields, rest) : []
  return below && [index, ...below]
}

export function describeKey({ name, descending, nullsFirst }: RowKey): string {
  return name + (descending ? ' DESC' : '') + (nullsFirst ? ' NULLS FIRST' : '')
}
