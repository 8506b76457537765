// Where row groups and pages lie, and what a filter leaves of them.
import { filterPaths } from '../../filter/filter.ts'
import { parseOffsetIndex } from '../../format/page-index.ts'
import { RangeReader } from '../../io/range-reader.ts'
import { internalsOf } from '../../query/scan.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { leafTypesOf, nodeAt } from '../../schema/build.ts'
import type { Input, Output, QueryResult, RowGroupOutcome } from '../protocol.ts'
import { visible } from '../text.ts'
import type { ViewedTable } from './viewed-table.ts'

export type Pruning = Pick<QueryResult, 'rowGroups' | 'filterLeaf'>

const STAGES = ['statistics', 'pageIndex', 'bloomFilter', 'dictionary'] as const

export async function pruningOf(table: ViewedTable, where: string, signal: AbortSignal): Promise<Pruning> {
  const { file, partitions } = table
  const scan = table.scanRowNumbers({ where }, { signal })
  const explained = where ? (await scan.explain()).rowGroups : []
  const byPlace = new Map(explained.map(group => [`${group.firstRow} ${group.file}`, group]))
  const indexes = file?.footer.rowGroups.flatMap(({ numRows }, index) => (numRows > 0 ? [index] : []))
  const rowGroups = partitions.map(({ partition: { firstRow, numRows }, file: name, start }, i): RowGroupOutcome => {
    const group = byPlace.get(`${firstRow} ${name}`)
    const outcome = {
      index: indexes?.[i] ?? i,
      file: file ? undefined : visible(name),
      firstRow: start,
      numRows,
    }
    // An explanation leaves out the files that their partition values, or a table's log, rule out.
    if (!group) return where ? { ...outcome, left: [], prunedBy: 'file' } : { ...outcome, left: [0, numRows] }
    const prunedBy = STAGES.find(stage => stage === group.prunedBy)
    return { ...outcome, left: prunedBy ? group.ranges.flat() : [0, numRows], prunedBy }
  })
  const filter = internalsOf(scan)?.plan.filter
  const [path] = filter ? filterPaths(filter) : []
  const node = path && file && nodeAt(file.root, path)
  return { rowGroups, filterLeaf: node && leafTypesOf(node)[0].leaf?.index }
}

export function pagesOf(
  { file }: ViewedTable,
  { leaf, rowGroups }: Input<'pages'>,
  signal: AbortSignal,
): Promise<Output<'pages'>> {
  return withRunScope(signal, async scope => {
    const pages: Output<'pages'> = []
    if (!file) return pages
    const { footer, source, limits } = file
    const reader = new RangeReader(source, scope.counters, scope.signal)
    // A damaged index is as good as none, here as in a scan.
    await Promise.allSettled(
      rowGroups.map(async index => {
        const group = footer.rowGroups[index]
        const { offsetIndexOffset, offsetIndexLength, crypto } = group.column(leaf)
        if (crypto || !offsetIndexOffset || !offsetIndexLength || offsetIndexLength > limits.footerBytes) return
        const firstRows = parseOffsetIndex(await reader.read(offsetIndexOffset, offsetIndexLength)).map(p => p.firstRow)
        if (firstRows[firstRows.length - 1] <= group.numRows) pages.push([index, firstRows])
      }),
    )
    return pages
  })
}
