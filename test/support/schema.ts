// Stored schemas in every list and map shape, and the splitting of rows into levels and values.
import { LEAF_TYPES, type LeafType, type LeafTypeName } from './leaf-types.ts'

export interface Node {
  name: string
  repetition: 'required' | 'optional' | 'repeated'
  leaf?: LeafType
  children?: Node[]
  annotation?: { converted?: string; logical?: object }
  /** Turns a group's value into one value per child. A repeated child takes an array. */
  split?(value: never): unknown[]
}

interface Nullability {
  required?: boolean
}

const repetitionOf = ({ required }: Nullability) => (required ? 'required' : 'optional')
const only = (value: unknown) => [value]

export function column(name: string, type: LeafTypeName | LeafType, options: Nullability = {}): Node {
  return { name, repetition: repetitionOf(options), leaf: typeof type === 'string' ? LEAF_TYPES[type] : type }
}

export function struct(name: string, fields: Node[], options: Nullability = {}): Node {
  const split = (value: object) => fields.map(field => (Object.hasOwn(value, field.name) ? value[field.name] : null))
  return { name, repetition: repetitionOf(options), children: fields, split }
}

/**
 * 'standard' and 'bag' have three levels. In 'array' and 'tuple' the repeated node is the item, which cannot be null.
 * 'bare' is a repeated field with no list around it: neither can be null, and the item is a leaf or a struct.
 */
export type ListShape = 'standard' | 'bag' | 'array' | 'tuple' | 'bare'

export function list(name: string, item: Node, options: Nullability & { shape?: ListShape } = {}): Node {
  const { shape = 'standard' } = options
  if (shape === 'bare') return { ...item, name, repetition: 'repeated' }
  const repeated: Node =
    shape === 'array' || shape === 'tuple'
      ? { ...item, name: shape === 'array' ? 'array' : `${name}_tuple`, repetition: 'repeated' }
      : { name: shape === 'bag' ? 'bag' : 'list', repetition: 'repeated', children: [item], split: only }
  const annotation = { converted: 'LIST', logical: shape === 'standard' ? { LIST: {} } : undefined }
  return { name, repetition: repetitionOf(options), annotation, children: [repeated], split: only }
}

/** A map, whose values are arrays of `[key, value]`. `legacy` annotates it MAP_KEY_VALUE. */
export function map(
  name: string,
  key: Node,
  value: Node | undefined,
  options: Nullability & { legacy?: boolean } = {},
): Node {
  const children = value ? [key, value] : [key]
  const entries: Node = {
    name: options.legacy ? 'map' : 'key_value',
    repetition: 'repeated',
    children,
    split: pair => pair,
  }
  const annotation = options.legacy ? { converted: 'MAP_KEY_VALUE' } : { converted: 'MAP', logical: { MAP: {} } }
  return { name, repetition: repetitionOf(options), annotation, children: [entries], split: only }
}

export function schemaElements(fields: Node[]): object[] {
  const flatten = ({ name, repetition, leaf, annotation, children }: Node): object[] => [
    { name, repetition, ...leaf?.element, ...annotation, numChildren: children?.length },
    ...(children ?? []).flatMap(flatten),
  ]
  return [{ name: 'schema', numChildren: fields.length }, ...fields.flatMap(flatten)]
}

export interface Entry {
  repetition: number
  definition: number
  /** As given; undefined where the entry has none. */
  value?: unknown
}

export interface Leaf {
  index: number
  path: string[]
  type: LeafType
  maxRepetition: number
  maxDefinition: number
}

export function leavesOf(fields: Node[]): Leaf[] {
  const leaves: Leaf[] = []
  const visit = (node: Node, above: string[], repetitionAbove: number, definitionAbove: number): void => {
    const path = [...above, node.name]
    const maxRepetition = repetitionAbove + Number(node.repetition === 'repeated')
    const maxDefinition = definitionAbove + Number(node.repetition !== 'required')
    if (node.leaf) leaves.push({ index: leaves.length, path, type: node.leaf, maxRepetition, maxDefinition })
    for (const child of node.children ?? []) visit(child, path, maxRepetition, maxDefinition)
  }
  for (const field of fields) visit(field, [], 0, 0)
  return leaves
}

/** The entries of each leaf. */
export function shred(fields: Node[], rows: readonly object[]): Entry[][] {
  const columns: Entry[][] = leavesOf(fields).map(() => [])
  // Both take the index of the node's first leaf, and return that of the leaf after its last.
  const absent = (node: Node, first: number, repetition: number, definition: number): number => {
    if (node.children) return node.children.reduce((at, child) => absent(child, at, repetition, definition), first)
    columns[first].push({ repetition, definition })
    return first + 1
  }
  const visit = (node: Node, value, first: number, repetition: number, definition: number, depth: number): number => {
    const repeated = node.repetition === 'repeated'
    if (value == null && node.repetition !== 'optional') throw new Error(`${node.name} cannot be null`)
    if (value == null || (repeated && value.length === 0)) return absent(node, first, repetition, definition)
    const defined = definition + Number(node.repetition !== 'required')
    const inner = depth + Number(repeated)
    let next = first + 1
    for (const [i, item] of (repeated ? value : [value]).entries()) {
      const start = i === 0 ? repetition : inner
      if (node.children) {
        const parts = node.split(item)
        next = node.children.reduce((at, child, j) => visit(child, parts[j], at, start, defined, inner), first)
      } else columns[first].push({ repetition: start, definition: defined, value: item })
    }
    return next
  }
  const root = struct('schema', fields, { required: true })
  for (const row of rows) visit(root, row, 0, 0, 0, 0)
  return columns
}
