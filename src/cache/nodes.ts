// The cache stores a batch node by node, so that one leaf can be evicted, spilled and read without its siblings.
import type { DataType, Field } from '../common/data-type.ts'
import { type FieldPath, pathKey, stepsOf } from '../common/field-path.ts'
import { fullPathsOf } from '../common/variant-paths.ts'

export interface CacheNode {
  /** Position among all nodes, parents before their children. */
  readonly index: number
  readonly path: FieldPath
  readonly type: DataType
  readonly children: readonly CacheNode[]
  /** Whether the node is within a list or a map. */
  readonly repeated: boolean
  /** Position among the schema's leaves, or -1. A variant is a leaf, though it is stored as two children. */
  readonly leaf: number
}

/** A node, cut down to the children that `type` has. Leaves are as stored, so a variant has all of its paths. */
export interface NodeProjection {
  readonly node: CacheNode
  readonly type: DataType
  readonly children: readonly NodeProjection[]
}

export class NodeTree {
  readonly nodes: CacheNode[] = []
  readonly leaves: CacheNode[] = []
  readonly columns: readonly CacheNode[]
  readonly #byPath = new Map<string, CacheNode>()
  /** The projection of each field of the schema. A scan that keeps a column whole has the schema's own field. */
  readonly #whole: ReadonlyMap<Field, NodeProjection>

  constructor(readonly schema: readonly Field[]) {
    this.columns = schema.map(field => this.#add([field.name], field.type, false, false))
    this.#whole = new Map(schema.map((field, i) => [field, whole(this.columns[i])]))
  }

  #add(path: FieldPath, type: DataType, repeated: boolean, inVariant: boolean): CacheNode {
    const steps = stepsOf(type)
    const isLeaf = steps.length === 0 && !inVariant
    const children: CacheNode[] = []
    const node = { index: this.nodes.length, path, type, children, repeated, leaf: isLeaf ? this.leaves.length : -1 }
    this.nodes.push(node)
    if (isLeaf) this.leaves.push(node)
    if (!inVariant && !this.#byPath.has(pathKey(path))) this.#byPath.set(pathKey(path), node)
    for (const [step, field] of steps) {
      children.push(this.#add([...path, step], field.type, repeated || type.kind !== 'struct', false))
    }
    if (type.kind === 'variant') {
      for (const part of ['metadata', 'value'])
        children.push(this.#add([...path, part], { kind: 'binary' }, repeated, true))
    }
    return node
  }

  at(path: FieldPath): CacheNode | undefined {
    return this.#byPath.get(pathKey(path))
  }

  /** Finds the nodes of each of `fields`, which is the schema or a projection of it. */
  select(fields: readonly Field[]): NodeProjection[] {
    return fields.map(field => this.#whole.get(field) ?? this.#select([field.name], field.type))
  }

  #select(path: FieldPath, type: DataType): NodeProjection {
    const node = this.at(path) as CacheNode
    if (type === node.type || node.leaf >= 0) return whole(node)
    const steps = stepsOf(type)
    const children = steps.map(([step, field]) => this.#select([...path, step], field.type))
    if (children.every((child, i) => child.type === steps[i][1].type)) return { node, type, children }
    const fields = steps.map(([, field], i) => ({ ...field, type: children[i].type }))
    return { node, type: withChildFields(type, fields), children }
  }
}

/** Returns `type` with its children replaced by `fields`, which are in the order of `stepsOf`. */
export function withChildFields(type: DataType, fields: readonly Field[]): DataType {
  if (type.kind === 'struct') return { ...type, fields }
  if (type.kind === 'list') return { ...type, item: fields[0] }
  return type.kind === 'map' ? { ...type, key: fields[0], value: fields[1] } : type
}

function whole(node: CacheNode): NodeProjection {
  return { node, type: node.type, children: node.children.map(whole) }
}

/** Lists the nodes of some projections, parents before their children. */
export function nodesOf(projections: readonly NodeProjection[], into: CacheNode[] = []): CacheNode[] {
  for (const { node, children } of projections) {
    into.push(node)
    if (children.length > 0) nodesOf(children, into)
  }
  return into
}

/** The first leaf of `fields`, or path that one of its variants is cut down to, that `others` do not have as such. */
export function firstPathMissing(fields: readonly Field[], others: readonly Field[]): FieldPath | undefined {
  const known = new Set(fullPathsOf(others).map(pathKey))
  return fullPathsOf(fields).find(path => !known.has(pathKey(path)))
}
