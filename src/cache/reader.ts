import { shrunkRowCount } from '../common/byte-budget.ts'
import type { Field } from '../common/data-type.ts'
import { pace } from '../common/next-task.ts'
import { countRows, type RowRanges } from '../common/row-ranges.ts'
import { conform } from '../compute/conform.ts'
import { expandedByteLengthOf } from '../compute/expanded-size.ts'
import { withLayout } from '../compute/layout.ts'
import { LONG_RUN, take, takeRanges } from '../compute/take.ts'
import type { PartitionReader, ReadOptions, RunContext } from '../scan/provider.ts'
import { setBitIndices } from '../vectors/bitmap.ts'
import { byteLengthOf } from '../vectors/size.ts'
import { sliceVector } from '../vectors/slice.ts'
import type { Vector } from '../vectors/vector.ts'
import { assemble, type NodeData } from './node-data.ts'
import { type CacheNode, nodesOf } from './nodes.ts'
import type { StoredBatch, StoredTable } from './stored-table.ts'

interface HeldBatch {
  readonly batch: StoredBatch
  readonly vectors: readonly Vector[]
  /** No rows of the batch take more than this. Infinite where only measuring them tells. */
  readonly mostBytes: number
  /** Whether the vectors have the types and the layout that are asked for. */
  readonly isReady: boolean
}

/** Reads some fields of a run of batches. The reader keeps its current batch, so that eviction cannot take it. */
export function batchReader(
  table: StoredTable,
  batches: readonly StoredBatch[],
  fields: readonly Field[],
  options: ReadOptions,
  context: RunContext,
  onRead: (batch: StoredBatch) => void,
): PartitionReader {
  const projections = table.tree.select(fields)
  const startOf = (batch: StoredBatch): number => batch.firstRow - batches[0].firstRow
  const batchAt = (row: number) => batches.findLast(batch => startOf(batch) <= row) as StoredBatch
  const nodes = nodesOf(projections)
  const hasStoredTypes = projections.every(({ type }, i) => type === fields[i].type)
  let current: HeldBatch | undefined

  function hold(batch: StoredBatch, dataAt: (node: CacheNode) => NodeData): HeldBatch {
    let mostBytes = 0
    let isReady = hasStoredTypes
    for (const node of nodes) {
      const { dictionary, offsets } = dataAt(node)
      const isExpanded = dictionary !== undefined && options.dictionaries === 'expand'
      const changesLayout = node.type.kind === 'struct' && options.structLayout === (offsets ? 'aligned' : 'compact')
      mostBytes += isExpanded || node.type.kind === 'null' ? Number.POSITIVE_INFINITY : batch.segments[node.index].bytes
      if (isExpanded || changesLayout) isReady = false
    }
    return { batch, vectors: projections.map(projection => assemble(projection, dataAt)), mostBytes, isReady }
  }

  return {
    // A consumer that lends buffers works under the mask itself, which costs less than picking rows out of memory.
    takesMask: options.lend === undefined,
    // Nothing is fetched ahead, since that would push data out of the budget before its turn.
    expect() {},
    boundary(row) {
      const batch = batchAt(row)
      return startOf(batch) + batch.numRows
    },
    async read(ranges, maxBytes, mask) {
      const batch = batchAt(ranges[0])
      if (current?.batch !== batch) {
        current = hold(batch, await table.fetch(batch, projections, context))
        onRead(batch)
      }
      const turn = pace(context.signal)
      if (turn) await turn
      const start = startOf(batch)
      const taken = pickRows(current.vectors, start === 0 ? ranges : ranges.map(row => row - start), mask)
      if (current.mostBytes > maxBytes) {
        const rows = countRows(ranges)
        const measure = options.dictionaries === 'expand' ? expandedByteLengthOf : byteLengthOf
        const bytes = taken.reduce((sum, vector) => sum + measure(vector), 0)
        if (rows > 1 && bytes > maxBytes) return shrunkRowCount(rows, bytes, maxBytes)
      }
      return current.isReady ? taken : taken.map((vector, i) => withLayout(conform(vector, fields[i].type), options))
    },
  }
}

/** The rows of `ranges`, without those whose bit in `mask` is clear. Their positions are listed once for all vectors. */
function pickRows(vectors: readonly Vector[], ranges: RowRanges, mask: Uint8Array | undefined): Vector[] {
  // A slice shares offsets too. The run trims it, unless only a filter looks at it.
  if (!mask && ranges.length === 2) return vectors.map(vector => sliceVector(vector, ranges[0], ranges[1]))
  const rows = countRows(ranges)
  if (!mask && rows >= (ranges.length / 2) * LONG_RUN) return vectors.map(vector => takeRanges(vector, ranges))
  const positions = mask ? setBitIndices(mask, rows) : new Int32Array(rows)
  // Added to a position in the current range, `shift` gives its row.
  for (let i = 0, range = 0, shift = ranges[0]; i < positions.length; i++) {
    const position = mask ? positions[i] : i
    for (; position + shift >= ranges[range + 1]; range += 2) shift += ranges[range + 2] - ranges[range + 1]
    positions[i] = position + shift
  }
  return vectors.map(vector => take(vector, positions))
}
