import type { SortKey } from '../../scan/provider.ts'
import { getBit } from '../../vectors/bitmap.ts'
import type { NodeData } from '../node-data.ts'
import type { CacheNode, NodeTree } from '../nodes.ts'
import { summarise } from './leaf.ts'
import { OrderTracker } from './order.ts'
import { countsOnly, mergeSummaries, type Summary } from './summary.ts'

/** The rows in a zone: so few that testing them all costs about as much as planning the scan. */
const ZONE_ROWS = 4096

/** A batch is summarised in zones of `zoneRows` rows; the last may be shorter. */
export interface BatchStatistics {
  readonly zoneRows: number
  /** The summaries of the zones, by leaf and then by zone. */
  readonly zones: readonly (readonly Summary[])[]
  /** The summaries of the whole batch, by leaf. */
  readonly whole: readonly Summary[]
}

export function batchStatistics(zoneRows: number, zones: readonly (readonly Summary[])[]): BatchStatistics {
  return { zoneRows, zones, whole: zones.map(mergeSummaries) }
}

/** Summarises the batches of one table in order, and finds the leaves that are sorted from its first row to its last. */
export class StatisticsPass {
  readonly #tree: NodeTree
  readonly #orders: OrderTracker[]

  constructor(tree: NodeTree) {
    this.#tree = tree
    this.#orders = tree.leaves.map(leaf => {
      const order = new OrderTracker()
      if (leaf.repeated) order.ruleOut()
      return order
    })
  }

  /** Summarises the next batch, whose `data` is by node index. */
  add(numRows: number, data: readonly NodeData[]): BatchStatistics {
    const zones: Summary[][] = []
    // Zone z has the slots from edges[z] to edges[z + 1], and omitted[z] more that compact structs above leave out.
    const visit = (node: CacheNode, edges: readonly number[], omitted?: readonly number[]): void => {
      const own = data[node.index]
      const { offsets } = own
      if (node.leaf >= 0) {
        zones[node.leaf] = edges.slice(1).map((end, zone) => {
          const summary = summarise(node.type, own, edges[zone], end, this.#orders[node.leaf])
          return omitted?.[zone] ? mergeSummaries([summary, countsOnly(omitted[zone], omitted[zone])]) : summary
        })
      } else if (!offsets) {
        for (const child of node.children) visit(child, edges, omitted)
      } else if (node.type.kind === 'struct') {
        const inner = edges.map(edge => (edge < own.length ? offsets[edge] : own.length - own.nullCount))
        const more = edges.slice(1).map((end, z) => (omitted?.[z] ?? 0) + end - edges[z] - (inner[z + 1] - inner[z]))
        this.#visitCompactStruct(node, own, () => {
          for (const child of node.children) visit(child, inner, more)
        })
      } else {
        const inner = edges.map(edge => offsets[edge])
        for (const child of node.children) visit(child, inner)
      }
    }
    const edges = Array.from({ length: Math.ceil(numRows / ZONE_ROWS) + 1 }, (_, z) => Math.min(z * ZONE_ROWS, numRows))
    for (const column of this.#tree.columns) visit(column, edges)
    return batchStatistics(ZONE_ROWS, zones)
  }

  /** The leaves under a compact struct never see its nulls, so their trackers are told of them here. */
  #visitCompactStruct(struct: CacheNode, { validity, length, nullCount }: NodeData, visitChildren: () => void): void {
    const orders = validity && !struct.repeated ? this.#ordersUnder(struct).filter(order => order.possible) : []
    let leading = 0
    let trailing = 0
    if (validity && orders.length > 0) {
      while (leading < length && !getBit(validity, leading)) leading++
      while (leading + trailing < nullCount && !getBit(validity, length - 1 - trailing)) trailing++
    }
    for (const order of orders) {
      if (leading + trailing < nullCount) order.ruleOut()
      else if (leading > 0) order.addNulls()
    }
    visitChildren()
    if (trailing > 0) for (const order of orders) order.addNulls()
  }

  #ordersUnder(node: CacheNode): OrderTracker[] {
    return node.leaf >= 0 ? [this.#orders[node.leaf]] : node.children.flatMap(child => this.#ordersUnder(child))
  }

  /** Notes a batch that gets no statistics. No order can be vouched for after that. */
  skip(): void {
    for (const order of this.#orders) order.ruleOut()
  }

  /** The leaves found to be sorted. Each is sorted on its own, so the keys hold in any sequence. */
  ordering(): SortKey[] {
    return this.#tree.leaves.flatMap(({ path, leaf }) => {
      const order = this.#orders[leaf].result()
      return order ? [{ path, ...order }] : []
    })
  }
}
