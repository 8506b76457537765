import type { DataType, Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { type FieldPath, leavesOf, pathKey, VALUE } from '../common/field-path.ts'
import { type KeyTree, keyTreeOf } from '../common/variant-paths.ts'
import { fieldOf, mapTypeOf } from './build.ts'
import { findByName } from './find-by-name.ts'
import type { ParquetType } from './parquet-type.ts'

/**
 * The schema cut down to `paths`, with fields in the order of their first mention. Maps keep their keys, and at least
 * one leaf of their values. What is kept whole is the same object as in `schema`.
 */
export function projectFields(schema: readonly Field[], paths: readonly FieldPath[]): Field[] {
  const tailsByName = new Map<string, FieldPath[]>()
  for (const [name, ...tail] of paths) {
    const tails = tailsByName.get(name)
    if (tails) tails.push(tail)
    else tailsByName.set(name, [tail])
  }
  return Array.from(tailsByName, ([name, tails]) => {
    const field = findByName(schema, name)
    if (!field) throw badQuery(`Unknown column "${name}"`)
    return projectField(field, tails)
  })
}

function projectField(field: Field, paths: readonly FieldPath[]): Field {
  if (paths.some(path => path.length === 0)) return field
  const { type } = field
  if (type.kind === 'struct') {
    const fields = projectFields(type.fields, paths)
    return sameItems(fields, type.fields) ? field : { ...field, type: { ...type, fields } }
  }
  if (type.kind === 'list') {
    const item = projectField(
      type.item,
      paths.map(path => path.slice(1)),
    )
    return item === type.item ? field : { ...field, type: { ...type, item } }
  }
  if (type.kind === 'variant') {
    const distinct = new Map(paths.map(path => [pathKey(path), path]))
    return { ...field, type: { kind: 'variant', paths: [...distinct.values()] } }
  }
  if (type.kind !== 'map') return field
  const intoValues = paths.filter(path => path[0] === VALUE)
  if (intoValues.length === 0) intoValues.push(leavesOf([type.value])[0].path)
  const value = projectField(
    type.value,
    intoValues.map(path => path.slice(1)),
  )
  return value === type.value ? field : { ...field, type: { ...type, value } }
}

type LeafCost = (leaf: ParquetType) => number

/**
 * The part of a file's subtree that `wanted` needs, matched by name and in `wanted`'s order. Where the two differ in
 * kind the node is kept whole, for the caller to convert or refuse. A struct other than the root that has none of the
 * wanted fields keeps its cheapest leaf, whose levels say where the struct is null.
 */
export function projectType(node: ParquetType, wanted: DataType, cost: LeafCost = () => 0): ParquetType {
  const { type, children } = node
  if (type === wanted) return node
  if (type.kind === 'list' && wanted.kind === 'list') {
    return withChildren(node, [projectType(children[0], wanted.item.type, cost)])
  }
  if (type.kind === 'map' && wanted.kind === 'map') {
    return withChildren(
      node,
      children.map((child, i) => projectType(child, (i === 0 ? wanted.key : wanted.value).type, cost)),
    )
  }
  if (type.kind === 'variant' && wanted.kind === 'variant' && wanted.paths) {
    const metadata = findByName(children, 'metadata') as ParquetType
    const { columns, unreadValue } = variantColumns(node, keyTreeOf(wanted), cost)
    return { ...node, type: wanted, children: [metadata, ...columns], unreadValue }
  }
  if (type.kind !== 'struct' || wanted.kind !== 'struct') return node
  const kept = wanted.fields.flatMap(field => {
    const child = findByName(children, field.name)
    return child ? [projectType(child, field.type, cost)] : []
  })
  return kept.length > 0 || node.path.length === 0 ? withChildren(node, kept) : cheapestBranch(node, cost).branch
}

/**
 * The columns that `keys` need from a variant's group of `value` and `typed_value`. A shredded key is never in the
 * `value` beside it, so that is left unread until a row turns out not to be an object.
 */
function variantColumns(
  slot: ParquetType,
  keys: KeyTree | undefined,
  cost: LeafCost,
): { columns: ParquetType[]; unreadValue?: ParquetType } {
  const value = slot.children.filter(child => child.name === 'value')
  const typed = findByName(slot.children, 'typed_value')
  if (!typed) return { columns: value }
  if (!keys) return { columns: [...value, typed] }
  const cut = (inner: ParquetType, innerKeys: KeyTree | undefined): ParquetType => {
    const { columns, unreadValue } = variantColumns(inner, innerKeys, cost)
    return columns.length > 0 ? { ...withChildren(inner, columns), unreadValue } : inner
  }
  if (typed.type.kind === 'list') return { columns: [...value, withChildren(typed, [cut(typed.children[0], keys)])] }
  if (typed.type.kind !== 'struct') return { columns: value.length > 0 ? value : [cheapestBranch(typed, cost).branch] }
  const fields = typed.children.filter(field => keys.has(field.name)).map(field => cut(field, keys.get(field.name)))
  const object = fields.length > 0 ? withChildren(typed, fields) : cheapestBranch(typed, cost).branch
  return fields.length < keys.size ? { columns: [...value, object] } : { columns: [object], unreadValue: value[0] }
}

/** The node cut down to one leaf. Only levels matter, so a variant becomes a struct and a map loses its values. */
function cheapestBranch(node: ParquetType, cost: LeafCost): { branch: ParquetType; leastCost: number } {
  if (node.leaf) return { branch: node, leastCost: node.leaf.unsupported ? Number.POSITIVE_INFINITY : cost(node) }
  const candidates = node.type.kind === 'map' ? node.children.slice(0, 1) : node.children
  const { branch, leastCost } = candidates
    .map(child => cheapestBranch(child, cost))
    .reduce((best, other) => (other.leastCost < best.leastCost ? other : best))
  return { branch: withChildren(node, [branch]), leastCost }
}

export function withChildren(node: ParquetType, children: readonly ParquetType[]): ParquetType {
  const { kind } = node.type
  if (kind !== 'variant' && sameItems(children, node.children)) return node
  if (kind === 'list') return { ...node, children, type: { kind, item: fieldOf(children[0]) } }
  if (kind === 'map') return { ...node, children, type: mapTypeOf(children) }
  return { ...node, children, type: { kind: 'struct', fields: children.map(fieldOf) } }
}

function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, i) => item === b[i])
}
