// The JSON that describes a saved table. It is rebuilt member by member both ways, so that nothing but the
// documented members is ever written or believed.
import type { DataType, Field } from '../../common/data-type.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { type ArrowHint, arrowHintOf, hintKeysOf, withArrowHint } from '../../schema/arrow-hint.ts'
import { NodeTree } from '../nodes.ts'
import type { TableKey } from '../ordering.ts'

export interface TableBlock {
  readonly tree: NodeTree
  readonly batchCount: number
  readonly ordering: readonly TableKey[]
}

export function encodeTableBlock({ tree, batchCount, ordering }: TableBlock, limits: Limits): Uint8Array {
  const description = {
    schema: checkedSchema(tree.schema, limits),
    batches: batchCount,
    ordering: ordering.map(({ path, descending, nullsFirst, alone }) => ({
      leaf: tree.at(path)?.leaf,
      descending,
      nullsFirst,
      alone,
    })),
    metadata: metadataOf(tree.schema),
  }
  return new TextEncoder().encode(JSON.stringify(description))
}

/** Of a footer's metadata, only what describes the columns is kept. Undefined if there is none. */
function metadataOf(schema: readonly Field[]): object[] | undefined {
  const columnsByHint = new Map<ArrowHint, number[]>()
  for (const [column, field] of schema.entries()) {
    const hint = arrowHintOf(field)
    if (hint && !columnsByHint.has(hint)) columnsByHint.set(hint, [])
    if (hint) columnsByHint.get(hint)?.push(column)
  }
  const groups = [...columnsByHint].flatMap(([hint, columns]) => {
    const keys = hintKeysOf(columns.map(column => schema[column])).filter(key => typeof hint.get(key) === 'string')
    return keys.length > 0 ? { columns, values: Object.fromEntries(keys.map(key => [key, hint.get(key)])) } : []
  })
  return groups.length > 0 ? groups : undefined
}

function restoreMetadata(schema: readonly Field[], groups: unknown): void {
  const described = new Set<Field>()
  for (const { columns, values } of list(groups).map(record)) {
    const hint = new Map(Object.entries(record(values)).map(([key, value]) => [key, text(value)]))
    for (const column of list(columns)) {
      const field = schema[integer(column, 0, schema.length - 1)]
      if (described.has(field)) throw malformed('metadata for each column at most once')
      described.add(field)
      withArrowHint([field], hint)
    }
  }
}

export function decodeTableBlock(bytes: Uint8Array, limits: Limits): TableBlock {
  const description = record(parseJson(bytes))
  const tree = new NodeTree(checkedSchema(description.schema, limits))
  restoreMetadata(tree.schema, description.metadata ?? [])
  const ordering = list(description.ordering).map(entry => {
    const key = record(entry)
    const leaf = tree.leaves[integer(key.leaf, 0, tree.leaves.length - 1)]
    if (leaf.repeated) throw malformed('a sort key outside lists and maps')
    return {
      path: leaf.path,
      descending: flag(key.descending),
      nullsFirst: flag(key.nullsFirst),
      alone: flag(key.alone),
    }
  })
  return { tree, batchCount: integer(description.batches, 0, Number.MAX_SAFE_INTEGER), ordering }
}

const PLAIN_KINDS = /^(u?int(8|16|32|64)|float(16|32|64)|null|boolean|string|binary|date|uuid|interval)$/

function checkedSchema(schema: unknown, limits: Limits): Field[] {
  let fieldCount = 0
  const fieldsOf = (value: unknown, depth: number): Field[] => list(value).map(entry => fieldOf(entry, depth))
  const fieldOf = (value: unknown, depth: number): Field => {
    checkLimit(limits, 'schemaDepth', depth, "The schema's depth")
    checkLimit(limits, 'schemaFields', ++fieldCount, 'The number of fields')
    const { name, type, nullable } = record(value)
    return { name: text(name), type: typeOf(record(type), depth + 1), nullable: flag(nullable) }
  }
  const typeOf = (type: Record<string, unknown>, depth: number): DataType => {
    const kind = text(type.kind)
    switch (kind) {
      case 'fixedBinary':
        return { kind, byteWidth: integer(type.byteWidth, 0, 2 ** 31 - 1) }
      case 'decimal':
        return { kind, precision: integer(type.precision, 1, 1000), scale: integer(type.scale, -1000, 1000) }
      case 'time':
      case 'timestamp':
        if (type.unit !== 'ms' && type.unit !== 'us' && type.unit !== 'ns') throw malformed('a time unit')
        return { kind, unit: type.unit, utc: flag(type.utc) }
      case 'geometry':
      case 'geography':
        return {
          kind,
          ...(type.crs !== undefined && { crs: text(type.crs) }),
          ...(type.algorithm !== undefined && { algorithm: text(type.algorithm) }),
        }
      case 'variant':
        return type.paths === undefined ? { kind } : { kind, paths: list(type.paths).map(keys => list(keys).map(text)) }
      case 'list':
        return { kind, item: fieldOf(type.item, depth) }
      case 'map':
        return { kind, key: fieldOf(type.key, depth), value: fieldOf(type.value, depth) }
      case 'struct':
        return { kind, fields: fieldsOf(type.fields, depth) }
      default:
        if (PLAIN_KINDS.test(kind)) return { kind } as DataType
        throw new ParquetError('UNSUPPORTED', `Cache files have no type ${JSON.stringify(kind.slice(0, 40))}`)
    }
  }
  return fieldsOf(schema, 1)
}

function malformed(expected: string): ParquetError {
  return corrupt(`The description of the table is malformed: expected ${expected}`)
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    throw malformed('JSON in UTF-8')
  }
}

function record(value: unknown): Record<string, unknown> {
  if (typeof value !== 'object' || value === null) throw malformed('an object')
  return value as Record<string, unknown>
}

function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw malformed('an array')
  return value
}

function text(value: unknown): string {
  if (typeof value !== 'string') throw malformed('a string')
  return value
}

function flag(value: unknown): boolean {
  if (typeof value !== 'boolean') throw malformed('true or false')
  return value
}

function integer(value: unknown, least: number, most: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value
  throw malformed(`an integer from ${least} to ${most}`)
}
