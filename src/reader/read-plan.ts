// What the kernels need to know of the columns that are read. It depends on the schema alone, so one plan serves every
// row group, and every file of the same schema.
import { byteWidthOf, isVariableWidth } from '../common/data-type.ts'
import { PHYSICAL_TYPES } from '../common/parquet-enums.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'

export interface ReadPlan {
  /** Top-level nodes. */
  readonly nodes: readonly ParquetType[]
  readonly leaves: readonly ParquetType[]
  /** The leaf and node records of assembly/decode/layout.ts. */
  readonly records: Int32Array
  /** Nodes at all depths. */
  readonly nodeCount: number
  /** Whether the schema has marked a leaf as one that cannot be read. */
  readonly hasUnsupported: boolean
}

/** A level entry is a slot of a node when its repetition is at most `repetition` and its definition at least `definition`. */
interface SlotRule {
  readonly repetition: number
  readonly definition: number
}

/** Every row is a slot of a top-level column. */
const ROW_SLOTS: SlotRule = { repetition: 0, definition: 0 }
/** Bytes in one decoded value. A boolean takes a whole byte until its batch is finished. */
const STORED_WIDTHS: Readonly<Record<string, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
}
const NANOS_PER_UNIT = { ms: 1_000_000, us: 1000, ns: 1 }

const alignedPlans = /* @__PURE__ */ new WeakMap<readonly ParquetType[], ReadPlan>()
const compactPlans = /* @__PURE__ */ new WeakMap<readonly ParquetType[], ReadPlan>()

/** The plan for top-level `nodes`. It is made once for each array. */
export function readPlanOf(nodes: readonly ParquetType[], compactStructs = false): ReadPlan {
  const plans = compactStructs ? compactPlans : alignedPlans
  let plan = plans.get(nodes)
  if (!plan) {
    plan = makePlan(nodes, compactStructs)
    plans.set(nodes, plan)
  }
  return plan
}

function makePlan(nodes: readonly ParquetType[], compactStructs: boolean): ReadPlan {
  // In pre-order, the groups of which a leaf is the first come right before it, so each leaf's nodes are a run.
  const leaves: ParquetType[] = []
  const visited: { node: ParquetType; own: SlotRule; below: SlotRule }[] = []
  const visit = (node: ParquetType, own: SlotRule): void => {
    const below = childSlots(node, own, compactStructs)
    visited.push({ node, own, below })
    if (node.leaf) leaves.push(node)
    else for (const child of node.children) visit(child, below)
  }
  for (const node of nodes) visit(node, ROW_SLOTS)

  let at = leaves.length * layout.LEAF_SIZE
  const records = new Int32Array(at + visited.length * layout.NODE_SIZE)
  let leafAt = 0
  let firstNode = at
  for (const { node, own, below } of visited) {
    records[at + layout.NODE_SLOT_REPETITION] = own.repetition
    records[at + layout.NODE_SLOT_DEFINITION] = own.definition
    records[at + layout.NODE_VALID_DEFINITION] = node.definitionLevel
    records[at + layout.NODE_CHILD_REPETITION] = below.repetition
    records[at + layout.NODE_CHILD_DEFINITION] = below.definition
    records[at + layout.NODE_HAS_OFFSETS] = below === own ? 0 : 1
    at += layout.NODE_SIZE
    if (!node.leaf) continue
    describeLeaf(node, node.leaf, records, leafAt)
    records[leafAt + layout.LEAF_FIRST_NODE] = firstNode
    records[leafAt + layout.LEAF_NODE_COUNT] = (at - firstNode) / layout.NODE_SIZE
    records[leafAt + layout.LEAF_FIRST_RESULT] = (firstNode - leaves.length * layout.LEAF_SIZE) / layout.NODE_SIZE
    leafAt += layout.LEAF_SIZE
    firstNode = at
  }
  return {
    nodes,
    leaves,
    records,
    nodeCount: visited.length,
    hasUnsupported: leaves.some(({ leaf }) => leaf?.unsupported),
  }
}

/** The children of an aligned struct have its own slots, and the same rule object. */
function childSlots(node: ParquetType, own: SlotRule, compactStructs: boolean): SlotRule {
  if (node.itemDefinitionLevel !== undefined) {
    return { repetition: own.repetition + 1, definition: node.itemDefinitionLevel }
  }
  return compactStructs && !node.leaf ? { repetition: own.repetition, definition: node.definitionLevel } : own
}

function describeLeaf(
  node: ParquetType,
  { physicalType, typeLength }: LeafColumn,
  records: Int32Array,
  at: number,
): void {
  const { type } = node
  const storedWidth = STORED_WIDTHS[physicalType] ?? typeLength
  let width = 0
  let conversion = layout.AS_STORED
  if (isVariableWidth(type)) conversion = layout.AS_BYTES
  else if (type.kind === 'null') conversion = layout.AS_NULLS
  else if (type.kind === 'boolean') {
    conversion = layout.AS_BITMAP
    width = 1
  } else {
    width = byteWidthOf(type)
    if (type.kind === 'decimal') conversion = layout.AS_DECIMAL
    else if (physicalType === 'INT32' && width < storedWidth) conversion = layout.AS_NARROWED
    else if (physicalType === 'INT96' && type.kind === 'timestamp') {
      conversion = layout.AS_TIMESTAMP
      records[at + layout.LEAF_NANOS_PER_UNIT] = NANOS_PER_UNIT[type.unit]
    }
  }
  records[at + layout.LEAF_PHYSICAL_TYPE] = PHYSICAL_TYPES.indexOf(physicalType)
  records[at + layout.LEAF_STORED_WIDTH] = storedWidth
  records[at + layout.LEAF_WIDTH] = width
  records[at + layout.LEAF_CONVERSION] = conversion
  records[at + layout.LEAF_REPETITION] = node.repetitionLevel
  records[at + layout.LEAF_DEFINITION] = node.definitionLevel
}
