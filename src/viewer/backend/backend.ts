import type { Dataset } from '../../dataset/dataset.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import {
  BLOCK_ROWS,
  type Calls,
  type CellAddress,
  ENTRIES_AT_A_TIME,
  type Input,
  type Output,
  type SendProgress,
} from '../protocol.ts'
import { summarizeColumn } from './column-summary.ts'
import { type CsvLineEncoder, portableCsvLines, writeCsv } from './csv.ts'
import { failureOf } from './failure.ts'
import { overviewOf } from './overview.ts'
import { pagesOf } from './pruning.ts'
import { noCost, Results } from './results.ts'
import { cellOf, childOf, countChildren, type DisplayValue, detailOf, wholeText } from './values.ts'
import { ViewedTable } from './viewed-table.ts'
import { Windows } from './windows.ts'

/** The size of a page's caches: half for the row numbers of results, and half for windows of values. */
const CACHE_BYTES = 2 ** 28
const CELL_CHARACTERS = 160

export type Handlers = {
  [Name in keyof Calls]: (input: Input<Name>, signal: AbortSignal, send?: SendProgress) => Promise<Output<Name>>
}

interface BackendOptions {
  open(input: Input<'open'>, signal: AbortSignal): Promise<Dataset>
  /** Whether the dataset is one file as it is stored, whose footer and pages can then be shown. */
  isFile: boolean
  cacheBytes?: number
  csvLines?: CsvLineEncoder
}

/** Makes the handlers of one page's calls about one table. `open` must have succeeded before any other is called. */
export function createBackend({
  open,
  isFile,
  cacheBytes = CACHE_BYTES,
  csvLines = portableCsvLines,
}: BackendOptions): Handlers {
  let table: ViewedTable
  let results: Results
  let windows: Windows

  async function valueIn(address: CellAddress, path: readonly number[], signal: AbortSignal): Promise<DisplayValue> {
    const rowNumbers = await results.rowNumbersAt(address, address.position, 1, noCost(), signal)
    const [cell] = await withRunScope(signal, scope =>
      windows.read(address, rowNumbers, value => value, noCost(), scope),
    )
    return path.reduce((parent, index) => childOf(parent, index).value, cell)
  }

  return {
    async open(input, signal, send) {
      table = await ViewedTable.load(await open(input, signal), isFile, signal, send)
      results = new Results(table, cacheBytes / 2)
      windows = new Windows(table, results, cacheBytes / 2)
      return overviewOf(table)
    },
    async block({ block, columns, ...query }, signal) {
      const cost = noCost()
      const position = block * BLOCK_ROWS
      const rowNumbers = await results.rowNumbersAt(query, position, BLOCK_ROWS, cost, signal)
      // The columns share one scope, so that their neighbouring ranges are merged into one request.
      return withRunScope(signal, async scope => {
        const cells = await Promise.all(
          columns.map(column =>
            windows
              .read({ ...query, position, column }, rowNumbers, value => cellOf(value, CELL_CHARACTERS), cost, scope)
              .catch(error => {
                // A file that cannot be reached is no fault of one column.
                if (signal.aborted || error?.code === 'IO') throw error
                return failureOf(error, '', !isFile)
              }),
          ),
        )
        cost.bytes += scope.counters.bytesRead
        return { columns: cells, rowNumbers, cost }
      })
    },
    async inspect({ path, start, ...address }, signal) {
      const value = await valueIn(address, path, signal)
      const length = Math.min(ENTRIES_AT_A_TIME, countChildren(value) - start)
      const children = Array.from({ length }, (_, i) => childOf(value, start + i))
      return { value: detailOf(value), entries: children.map(({ label, value }) => ({ label, ...detailOf(value) })) }
    },
    copy: async ({ path = [], ...address }, signal) => wholeText(await valueIn(address, path, signal)),
    query: (query, signal, send) => results.run(query, signal, send),
    find: ({ row, ...query }, signal) => results.positionOf(query, row, signal),
    pages: (input, signal) => pagesOf(table, input, signal),
    summarize: (input, signal, send) => summarizeColumn(table, input, signal, send),
    csv: (query, signal, send) => writeCsv(table, results, csvLines, query, signal, send),
  }
}
