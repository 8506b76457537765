import type { DataType, Field, StructType } from '../common/data-type.ts'
import { type FieldPath, ITEM, KEY, VALUE } from '../common/field-path.ts'
import type { Limits } from '../common/limits.ts'
import type { SchemaElement } from '../format/metadata.ts'
import { findByName } from './find-by-name.ts'
import { type LeafOptions, leafTypeOf } from './leaf-type.ts'
import { legacyCalendarOf, type WriterMetadata } from './legacy-calendar.ts'
import type { ParquetType } from './parquet-type.ts'
import { type SparkType, sparkChildOf, sparkSchemaOf } from './spark-schema.ts'
import { type StoredNode, storedTreeOf } from './stored-tree.ts'

export interface SchemaOptions extends LeafOptions {
  readonly limits: Limits
  /** What the footer says of its writer. Without it, nothing that only Spark's own metadata tells is recognised. */
  readonly footer?: WriterMetadata
  readonly rebaseLegacyDates?: boolean
}

/** The options, and the state that a group passes to its descendants. */
interface BuildContext extends SchemaOptions {
  readonly unsupported?: string
  /** The node's type in Spark's schema, if that has variants. */
  readonly sparkType?: SparkType
}

function contextBelow(context: BuildContext, step: string, position?: number): BuildContext {
  return context.sparkType ? { ...context, sparkType: sparkChildOf(context.sparkType, step, position) } : context
}

/**
 * Builds a file's schema tree, recognising lists, maps and variants in all the shapes that writers have used. Groups
 * with no column below them are left out, since the file does not even say where they are null.
 */
export function buildSchema(elements: readonly SchemaElement[], options: SchemaOptions): ParquetType {
  const root = storedTreeOf(elements, options.limits)
  const sparkType = sparkSchemaOf(options.footer?.keyValues)
  return { ...buildStruct(root, [], { ...options, sparkType }), name: root.element.name }
}

/** Builds a node with its repetition. A repeated one that no annotation covers becomes a list that is never null. */
function buildField(node: StoredNode, path: readonly string[], context: BuildContext): ParquetType {
  if (!node.repeated) return buildValue(node, path, context)
  const item = buildValue(node, path, contextBelow(context, ITEM))
  return {
    ...typeNode(node, path, { kind: 'list', item: fieldOf(item) }, [item]),
    definitionLevel: node.definitionLevel - 1,
    repetitionLevel: node.repetitionLevel - 1,
    itemDefinitionLevel: node.definitionLevel,
  }
}

/** Builds one occurrence of a node. The caller accounts for its repetition. */
function buildValue(node: StoredNode, path: readonly string[], context: BuildContext): ParquetType {
  if (node.leafIndex !== undefined) return buildLeaf(node, node.leafIndex, path, context)
  const annotation = node.element.logicalType?.kind ?? node.element.convertedType
  const [first] = node.children
  if (node.children.length === 1 && first.repeated) {
    if (annotation === 'LIST') return buildList(node, first, path, context)
    if ((annotation === 'MAP' || annotation === 'MAP_KEY_VALUE') && first.children.length > 0) {
      return buildMap(node, first, path, context)
    }
  }
  if ((annotation === 'VARIANT' || context.sparkType === 'variant') && node.children.some(isVariantMetadata)) {
    return {
      ...buildStruct(node, path, { ...context, binaryAsString: false, footer: undefined }),
      type: { kind: 'variant' },
    }
  }
  return buildStruct(node, path, context)
}

function isVariantMetadata({ element, leafIndex, repeated }: StoredNode): boolean {
  return element.name === 'metadata' && element.physicalType === 'BYTE_ARRAY' && leafIndex !== undefined && !repeated
}

function buildLeaf(node: StoredNode, index: number, path: readonly string[], context: BuildContext): ParquetType {
  const { physicalType = '', typeLength = 0, logicalType, convertedType } = node.element
  const { type, annotationIgnored, unsupported = context.unsupported } = leafTypeOf(node.element, context)
  const leaf = {
    index,
    physicalType,
    typeLength: physicalType === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : 0,
    path: node.path,
    slotDefinitionLevel: node.slotDefinitionLevel,
    logicalType,
    convertedType,
    annotationIgnored,
    legacyCalendar:
      context.footer && context.rebaseLegacyDates !== false
        ? legacyCalendarOf(context.footer, type, physicalType)
        : undefined,
    unsupported,
  }
  return typeNode(node, path, type, [], leaf)
}

function buildStruct(node: StoredNode, path: readonly string[], context: BuildContext): ParquetType {
  const stored = node.children.filter(child => child.hasLeaves)
  const names = distinctNames(stored.map(child => child.element.name))
  const children = stored.map((child, i) => buildField(child, [...path, names[i]], contextBelow(context, names[i], i)))
  return typeNode(node, path, { kind: 'struct', fields: children.map(fieldOf) }, children)
}

function buildList(
  node: StoredNode,
  repeated: StoredNode,
  path: readonly string[],
  context: BuildContext,
): ParquetType {
  // In the older two-level forms the repeated node is the item, and not a wrapper around it.
  const { name } = repeated.element
  const isWrapper =
    repeated.children.length === 1 &&
    !repeated.children[0].repeated &&
    name !== 'array' &&
    name !== `${node.element.name}_tuple`
  const stored = isWrapper ? repeated.children[0] : repeated
  const item = buildValue(stored, [...path, stored.element.name], contextBelow(context, ITEM))
  return {
    ...typeNode(node, path, { kind: 'list', item: fieldOf(item) }, [item]),
    itemDefinitionLevel: repeated.definitionLevel,
  }
}

function buildMap(node: StoredNode, entry: StoredNode, path: readonly string[], context: BuildContext): ParquetType {
  if (entry.children.length > 2 || entry.children.some(child => child.repeated) || !entry.children[0].hasLeaves) {
    return buildStruct(node, path, { ...context, unsupported: 'The entries of this MAP are not a key and a value' })
  }
  const children = entry.children
    .filter(child => child.hasLeaves)
    .map((child, i) => buildValue(child, [...path, child.element.name], contextBelow(context, i === 0 ? KEY : VALUE)))
  return { ...typeNode(node, path, mapTypeOf(children), children), itemDefinitionLevel: entry.definitionLevel }
}

function typeNode(
  node: StoredNode,
  path: readonly string[],
  type: DataType,
  children: readonly ParquetType[],
  leaf?: ParquetType['leaf'],
): ParquetType {
  return {
    name: path[path.length - 1],
    type,
    path,
    required: !node.optional,
    definitionLevel: node.definitionLevel,
    repetitionLevel: node.repetitionLevel,
    itemDefinitionLevel: undefined,
    children,
    fieldId: node.element.fieldId,
    leaf,
  }
}

/** Gives each repeat of a name the first suffix `_1`, `_2`, ... that no sibling has. */
function distinctNames(names: readonly string[]): readonly string[] {
  const taken = new Set(names)
  if (taken.size === names.length) return names
  const lastSuffix = new Map<string, number>()
  return names.map(name => {
    let suffix = lastSuffix.get(name)
    if (suffix === undefined) {
      lastSuffix.set(name, 0)
      return name
    }
    do suffix++
    while (taken.has(`${name}_${suffix}`))
    lastSuffix.set(name, suffix)
    taken.add(`${name}_${suffix}`)
    return `${name}_${suffix}`
  })
}

export function fieldOf({ name, type, required }: ParquetType): Field {
  return { name, type, nullable: !required || type.kind === 'null' }
}

/** The type of a map with these children. Keys are never null, even where they are stored as optional. */
export function mapTypeOf([key, value]: readonly ParquetType[]): DataType {
  return {
    kind: 'map',
    key: { ...fieldOf(key), nullable: false },
    value: value ? fieldOf(value) : { name: VALUE, type: { kind: 'null' }, nullable: true },
  }
}

export function fieldsOf(root: ParquetType): readonly Field[] {
  return (root.type as StructType).fields
}

/** The nodes that are columns, in the order of the tree. */
export function leafTypesOf(node: ParquetType): ParquetType[] {
  const leaves: ParquetType[] = []
  const visit = (visited: ParquetType): void => {
    if (visited.leaf) leaves.push(visited)
    else visited.children.forEach(visit)
  }
  visit(node)
  return leaves
}

/** The node at a path. Below a variant, the steps are the names of its stored columns. */
export function nodeAt(root: ParquetType, path: FieldPath): ParquetType | undefined {
  let node: ParquetType | undefined = root
  for (const step of path) {
    const { type, children }: ParquetType = node
    if (type.kind === 'list') node = children[[ITEM].indexOf(step)]
    else if (type.kind === 'map') node = children[[KEY, VALUE].indexOf(step)]
    else node = findByName(children, step)
    if (!node) return undefined
  }
  return node
}
