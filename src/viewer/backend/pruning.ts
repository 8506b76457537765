// Where row groups and pages lie, and what a filter leaves of them.
import { filterPaths } from '../../filter/filter.ts'
import { parseOffsetIndex } from '../../format/page-index.ts'
import { RangeReader } from '../../io/range-reader.ts'
import { internalsOf, type Scan } from '../../query/scan.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { leafTypesOf, nodeAt } from '../../schema/build.ts'
import type { Input, Output, QueryResult } from '../protocol.ts'
import type { ViewedFile } from './viewed-table.ts'

export type Pruning = Pick<QueryResult, 'rowGroups' | 'filterLeaf'>

export async function pruningOf({ loaded }: ViewedFile, scan: Scan): Promise<Pruning> {
  const indexes = loaded.footer.rowGroups.flatMap(({ numRows }, index) => (numRows > 0 ? [index] : []))
  const rowGroups = (await scan.explain()).rowGroups.map(({ index, firstRow, numRows, ranges, prunedBy }) => ({
    index: indexes[index],
    firstRow,
    numRows,
    left: ranges.flat(),
    prunedBy,
  }))
  const filter = internalsOf(scan)?.plan.filter
  const [path] = filter ? filterPaths(filter) : []
  const node = path && nodeAt(loaded.root, path)
  return { rowGroups, filterLeaf: node && leafTypesOf(node)[0].leaf?.index }
}

export function pagesOf(
  { loaded: { footer, source, limits } }: ViewedFile,
  { leaf, rowGroups }: Input<'pages'>,
  signal: AbortSignal,
): Promise<Output<'pages'>> {
  return withRunScope(signal, async scope => {
    const reader = new RangeReader(source, scope.counters, scope.signal)
    const pages: Output<'pages'> = new Map()
    // A damaged index is as good as none, here as in a scan.
    await Promise.allSettled(
      rowGroups.map(async index => {
        const group = footer.rowGroups[index]
        const { offsetIndexOffset, offsetIndexLength, crypto } = group.column(leaf)
        if (crypto || !offsetIndexOffset || !offsetIndexLength || offsetIndexLength > limits.footerBytes) return
        const firstRows = parseOffsetIndex(await reader.read(offsetIndexOffset, offsetIndexLength)).map(p => p.firstRow)
        if (firstRows[firstRows.length - 1] <= group.numRows) pages.set(index, firstRows)
      }),
    )
    return pages
  })
}
