// The row engine: one record at a time, in plain TypeScript. The kernels are tested against it, so it shares no
// decoding code with them.
import { corrupt, locate } from '../../common/errors.ts'
import { countRows, type RowRanges } from '../../common/row-ranges.ts'
import { leafTypesOf } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import type { StructLayout } from '../../vectors/create.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { RowGroupSource } from '../chunk-source.ts'
import { type AssemblyContext, createAssembler } from './assembly.ts'
import { RowBudget } from './budget.ts'
import { ColumnCursor } from './column-cursor.ts'
import { StoredPages } from './stored-pages.ts'

export interface RowReader {
  /**
   * One vector per node, or the number of rows that fit when several are asked for and they take over `maxBytes`.
   * A variant comes as the struct of its stored parts.
   */
  read(ranges: RowRanges, maxBytes: number): Promise<Vector[] | number>
  /** Starts to fetch the chunks of all leaves. */
  prefetch(): void
}

/** Reads top-level `nodes` of one row group. */
export function createRowReader(
  group: RowGroupSource,
  nodes: readonly ParquetType[],
  structLayout: StructLayout,
): RowReader {
  const { quirks, limits } = group.file
  const { numRows, location } = group.chunks
  const cursors = new Map<ParquetType, ColumnCursor>()
  let nextRow = 0
  let markedRow = 0
  /** The column being decoded, to which an error belongs. */
  let active: ColumnCursor | undefined

  function cursorOf(leaf: ParquetType): ColumnCursor {
    const cursor = cursors.get(leaf) ?? new ColumnCursor(leaf, new StoredPages(group.sourceOf(leaf)), limits, quirks)
    cursors.set(leaf, cursor)
    return cursor
  }

  /** With `mark`, the pages on the way are let go. A read that goes back before `row` then starts over. */
  async function seek(row: number, mark: boolean): Promise<void> {
    const back = row < nextRow
    for (active of cursors.values()) {
      if (back) active.returnToMark()
      for (let at = back ? markedRow : nextRow; at < row; at++) {
        while (!active.readRow(undefined, 0)) {
          if (mark) active.mark()
          await active.nextPage()
        }
      }
      if (mark) active.mark()
    }
    nextRow = row
    if (mark) markedRow = row
  }

  async function read(ranges: RowRanges, maxBytes: number): Promise<Vector[] | number> {
    if (ranges[0] < markedRow) {
      cursors.clear()
      nextRow = markedRow = 0
    }
    const budget = new RowBudget(limits)
    const context: AssemblyContext = { structLayout, budget, cursorOf, leaves: [] }
    const assemblers = nodes.map(node => createAssembler(node, 0, context))
    const most = countRows(ranges) > 1 ? Math.min(maxBytes, budget.most) : Number.POSITIVE_INFINITY
    let rows = 0
    let bytes = 0
    for (let i = 0; i < ranges.length; i += 2) {
      if (i === 0 || ranges[i] > nextRow) await seek(ranges[i], i === 0)
      while (nextRow < ranges[i + 1]) {
        budget.bytes = 0
        for (const { cursor, builder, slotLevel } of context.leaves) {
          active = cursor
          while (!cursor.readRow(builder, slotLevel)) await cursor.nextPage()
        }
        active = undefined
        for (const assembler of assemblers) assembler.add(0, 0)
        for (const leaf of context.leaves) leaf.endRow()
        nextRow++
        bytes += budget.bytes
        if (bytes > most) return Math.max(1, rows)
        rows++
      }
    }
    const longer = nextRow === numRows && context.leaves.find(leaf => !leaf.cursor.ended)
    if (longer) throw corrupt('The column chunk has more rows than its row group', longer.cursor.location)
    return assemblers.map(assembler => assembler.finish())
  }

  return {
    prefetch: () => nodes.flatMap(leafTypesOf).forEach(cursorOf),
    read: (ranges, maxBytes) =>
      read(ranges, maxBytes).catch(error => {
        throw locate(error, { ...location, ...active?.location })
      }),
  }
}
