import { pathKey } from '../../common/field-path.ts'
import { formatCount, plural } from '../../common/quantities.ts'
import {
  BLOCK_ROWS,
  type CellAddress,
  type Failure,
  type Overview,
  type QueryResult,
  queryKey,
  type RowQuery,
  type SchemaNode,
} from '../protocol.ts'
import { visible } from '../text.ts'
import { type BackendClient, LatestTask } from './client.ts'
import { byId } from './dom.ts'
import type { FilterBox } from './filter-box.ts'
import { Grid } from './grid.ts'
import type { Inspector } from './inspector.ts'
import { hideNotice, showNotice, showToast, withTaskBar } from './messages.ts'
import { type Place, START } from './place.ts'
import type { PruningMap } from './pruning-map.ts'
import { QueryReport } from './query-report.ts'
import { RowBlocks } from './row-blocks.ts'
import { saveCsv } from './save-csv.ts'
import { leafNodesOf, type SchemaPanel } from './schema-panel.ts'
import type { SummaryPanel } from './summary-panel.ts'

/**
 * A query with more than this left to run shows its first rows early, by a scan of their own. That scan is short for a
 * filter, but a whole pass for a sort.
 */
const EARLY_ROWS_MS = { filter: 300, sort: 1000 }

/** The parts of the page that outlive a file. */
export interface Panels {
  readonly schema: SchemaPanel
  readonly filter: FilterBox
  readonly inspector: Inspector
  readonly summary: SummaryPanel
  readonly map: PruningMap
}

interface OpenTable {
  readonly name: string
  readonly client: BackendClient
  readonly overview: Overview
  readonly reopen: { readonly label: string; run(): void }
  onPlace(place: Place): void
}

/** Ties the panels to one open file, folder or table. */
export class TableController {
  readonly grid: Grid
  /** Where the user is in the result of the last query that ran to its end. */
  place = START
  readonly #table: OpenTable
  readonly #panels: Panels
  readonly #querying = new LatestTask()
  readonly #paging = new LatestTask()
  readonly #finding = new LatestTask()
  readonly #saving = new LatestTask()
  /** The last query that ran to its end. */
  #settled: { query: RowQuery; status: string } | undefined
  #running: RowQuery | undefined

  constructor(table: OpenTable, panels: Panels) {
    const { schema, filter, map, inspector, summary } = panels
    const { columns, numRows, example } = table.overview
    this.#table = table
    this.#panels = panels
    this.grid = new Grid(byId('table'), columns, numRows, {
      onMove: () => this.#followActiveCell(),
      onExpand: () => this.#inspect(true),
      onCopy: () => void this.#copy([]),
      onSort: column => this.#sortBy(columns[column]),
      onDraw: () => {
        if (this.#recordPlace()) table.onPlace(this.place)
      },
    })
    schema.show(columns)
    schema.onSelect = (column, node) => {
      this.grid.moveToColumn(column)
      if (summary.isOpen) this.#summarize(node)
      if (node.leaf) void this.#showPages(node.leaf.index)
    }
    filter.reset(example)
    filter.onSubmit = where => void this.#run({ where, sort: this.#query.sort })
    map.onSelect = row => void this.goTo(row)
    inspector.onCopy = path => void this.#copy(path)
    inspector.onFailure = failure => this.#report(failure)
    summary.onSort = leaf => this.#sortBy(leaf)
  }

  /** Goes to a place from the address, or from before a reopening. An order by a column that is gone is dropped. */
  async restore(given: Place): Promise<void> {
    const { where, sort } = given.query
    const isOrderLost =
      sort !== undefined &&
      !leafNodesOf(this.#table.overview.columns).some(
        ({ path, isSortable }) => isSortable && path && pathKey(path) === pathKey(sort.path),
      )
    if (isOrderLost) showToast(`Not sorted: there is no longer a column ${visible(sort.path.join('.'))} to sort by`)
    const place = isOrderLost ? { ...START, query: { where } } : given
    this.place = this.#settled ? this.place : place
    this.#panels.filter.setText(place.query.where)
    await this.#run(place.query, place)
  }

  /** Moves to a row of the table or, if that does not pass the filter, to the next one that does. */
  async goTo(row: number): Promise<void> {
    const { rows } = this.grid
    if (!rows) return
    try {
      const signal = this.#finding.next()
      const task = { label: 'Finding the row', signal, onCancel: () => this.#finding.cancel() }
      const position = await withTaskBar(task, () => this.#table.client.call('find', { ...rows.query, row }, signal))
      if (rows === this.grid.rows) this.grid.moveTo(position, undefined, true)
    } catch (failure) {
      this.#report(failure as Failure, () => void this.goTo(row))
    }
  }

  sortByActiveColumn(): void {
    const column = this.#table.overview.columns[this.grid.column]
    if (column) this.#sortBy(column)
  }

  toggleSummary(): void {
    const { summary } = this.#panels
    const wasOpen = summary.isOpen
    this.closePanels()
    if (!wasOpen) this.#summarize()
    if (!summary.isOpen) this.grid.element.focus()
    else if (this.#table.overview.columns[this.grid.column].children.length > 0) summary.focus()
    // The panel has taken or given back some of the table's room.
    this.grid.resize()
    this.grid.moveToColumn(this.grid.column)
  }

  async save(): Promise<void> {
    const { client, name } = this.#table
    await saveCsv(client, this.#query, name, this.#saving).catch(failure =>
      this.#report(failure, () => void this.save()),
    )
  }

  /** Asks again for the cells and the summary that failed or were cancelled. */
  reloadFailed(): void {
    this.#panels.summary.retry()
    this.grid.rows?.forgetFailures()
    this.grid.draw()
    this.#followActiveCell()
  }

  closePanels(): void {
    this.#panels.summary.close()
    this.#closeInspector()
  }

  close(): void {
    this.closePanels()
    for (const task of [this.#querying, this.#finding, this.#saving]) task.cancel()
    this.#settled = undefined
    hideNotice()
  }

  /** The query that is running or, if none is, the one that is shown. */
  get #query(): RowQuery {
    return this.#running ?? this.#settled?.query ?? START.query
  }

  get #address(): CellAddress | undefined {
    const { rows, position, column } = this.grid
    return rows?.count && this.#table.overview.columns[column] ? { ...rows.query, position, column } : undefined
  }

  /** Sets `place` to where the grid is, and says whether it did. The early rows of a running query are no place to return to. */
  #recordPlace(): boolean {
    if (!this.#settled || this.#running || this.grid.rows?.query !== this.#settled.query) return false
    const { position, column, top } = this.grid
    this.place = { query: this.#settled.query, position, column, top }
    return true
  }

  /** Shows a failure as the one notice. Trying again reloads the cells that failed, and calls `again`. */
  #report(failure: Failure, again?: () => void): void {
    const retry = (): void => {
      this.reloadFailed()
      again?.()
    }
    showNotice(
      failure,
      failure.remedy && { retry: { label: 'Try again', run: retry }, reopen: this.#table.reopen }[failure.remedy],
    )
  }

  async #copy(path: readonly number[]): Promise<void> {
    const address = this.#address
    if (!address) return
    try {
      await navigator.clipboard.writeText(await this.#table.client.call('copy', { ...address, path }))
      showToast('Copied')
    } catch (failure) {
      showToast(
        failure instanceof Error
          ? 'Not copied: the browser does not allow it'
          : `Not copied. ${(failure as Failure).message}`,
      )
    }
  }

  /** Sorts by a column. Each further call for it goes from ascending to descending to unsorted. */
  #sortBy({ path, isSortable, kind, label }: SchemaNode): void {
    const { where, sort } = this.#query
    if (!path || !isSortable) {
      showToast(
        kind === 'struct'
          ? `To sort by a field of ${label}, choose it in the summary`
          : `${label} has no order to sort by`,
      )
      return
    }
    const isSame =
      queryKey({ where, sort }) === queryKey({ where, sort: { path, descending: sort?.descending ?? false } })
    void this.#run({ where, sort: isSame && sort?.descending ? undefined : { path, descending: isSame } })
  }

  #followActiveCell(): void {
    if (this.#panels.inspector.isOpen) this.#inspect(false)
    if (this.#panels.summary.isOpen) this.#summarize()
  }

  #summarize(node?: SchemaNode): void {
    const { client, overview } = this.#table
    const column = overview.columns[this.grid.column]
    if (column) this.#panels.summary.show(client, column, this.#settled?.query.where ?? '', node)
  }

  #inspect(takesFocus: boolean): void {
    const address = this.#address
    if (!address) return
    this.#panels.summary.close()
    void this.#panels.inspector.show(this.#table.client, address, takesFocus)
    this.#titleInspector()
    this.grid.isExpanded = true
    if (!takesFocus) return
    // The inspector has taken some of the table's room.
    this.grid.resize()
    this.grid.reveal()
  }

  #titleInspector(): void {
    const { rows, position, column } = this.grid
    const row = rows?.rowNumberAt(position)
    this.#panels.inspector.setTitle(
      this.#table.overview.columns[column].name,
      row === undefined ? '' : `row ${formatCount(row)}`,
    )
  }

  #closeInspector(): void {
    this.#panels.inspector.close()
    this.grid.isExpanded = false
    this.grid.invalidate()
  }

  /** Runs a query. The table keeps its rows until the query has some to show, so that a typing slip loses nothing. */
  async #run(query: RowQuery, place?: Place): Promise<void> {
    const { grid } = this
    const { client, overview } = this.#table
    const { filter, map } = this.#panels
    const report = new QueryReport(query.where !== '' || query.sort !== undefined)
    const rows = new RowBlocks(client, query, {
      onCells: (column, cells) => grid.fit(column, cells),
      onFailure: failure => this.#report(failure),
      onLoad: cost => {
        grid.draw()
        report.addTableCost(cost)
        this.#titleInspector()
      },
    })
    const showRows = (count: number): void => {
      rows.count = count
      byId('no-rows').hidden = count > 0
      if (grid.rows === rows) grid.resize()
      else {
        this.#closeInspector()
        grid.show(rows, place)
      }
    }
    // A sort finds no row until its end, but it has as many as the same filter had before.
    const knownRows = grid.rows?.query.where === query.where ? grid.rows.count : 0
    const started = performance.now()
    const signal = this.#querying.next()
    const label = query.sort ? 'Sorting' : query.where ? 'Filtering' : 'Reading'
    // A click on a header moves to its column and sorts before the next draw. Cancelling must come back to that column.
    this.#recordPlace()
    this.#running = query
    setStatus(`${label}…`, true)
    let result: QueryResult
    try {
      result = await withTaskBar({ label, signal, onCancel: () => this.#abandon() }, onProgress =>
        client.call('query', query, signal, progress => {
          onProgress(progress)
          const hasRows = Math.max(progress.rows ?? 0, knownRows) >= BLOCK_ROWS && !place
          // Reading is at most half of a sort's work.
          const done = (progress.share || 0.5) / (query.sort ? 2 : 1)
          const elapsed = performance.now() - started
          const threshold = EARLY_ROWS_MS[query.sort ? 'sort' : 'filter']
          const isLong = elapsed > threshold / 2 && elapsed / done - elapsed > threshold
          if (hasRows && rows.count === 0 && isLong) showRows(BLOCK_ROWS)
        }),
      )
    } catch (caught) {
      const failure = caught as Failure
      await this.#abandon()
      if (failure.code === 'BAD_QUERY') filter.showError(query.where, failure)
      else this.#report(failure, () => void this.#run(query, place))
      return
    }
    const total = plural(overview.numRows, 'row')
    this.#running = undefined
    this.#settled = { query, status: query.where ? `${formatCount(result.numRows)} of ${total}` : total }
    hideNotice()
    setStatus(this.#settled.status, false)
    byId('applied').textContent = byId('applied').title = describeQuery(query)
    filter.setApplied(query.where)
    byId('no-rows-text').textContent = query.where
      ? 'No row passes this filter'
      : `This ${overview.numFiles === 1 ? 'file' : 'table'} has no rows`
    byId('no-rows-clear').hidden = !query.where
    showRows(result.numRows)
    report.setFilterCost(result.cost, grid.rows?.isLoading ?? false)
    map.show(result.rowGroups, query.where !== '')
    if (this.#panels.summary.isOpen) this.#summarize()
    void this.#showPages(result.filterLeaf ?? 0)
  }

  /** Cancels the running query and shows the one before, so that its early rows are not taken for its whole result. */
  async #abandon(): Promise<void> {
    const settled = this.#settled
    const wasStart = queryKey(this.#query) === queryKey(START.query)
    this.#querying.cancel()
    this.#running = undefined
    setStatus(settled?.status ?? '', false)
    if (settled ? this.grid.rows?.query !== settled.query : !wasStart)
      await this.#run(settled?.query ?? START.query, settled && this.place)
  }

  async #showPages(leaf: number): Promise<void> {
    const { map } = this.#panels
    const { client, overview } = this.#table
    const path = leafNodesOf(overview.columns).find(node => node.leaf?.index === leaf)?.leaf?.path
    if (path === undefined) return
    // The map is whole without pages, and a file that cannot be reached is reported with its cells.
    const pages = await client
      .call('pages', { leaf, rowGroups: map.wantsPagesOf }, this.#paging.next())
      .catch(() => undefined)
    if (pages) map.showPages(new Map(pages), path)
  }
}

function describeQuery({ where, sort }: RowQuery): string {
  const order = sort && `sorted by ${sort.path.join('.')}${sort.descending ? ', descending' : ''}`
  return visible([where && `where ${where}`, order].filter(Boolean).join(' · '))
}

function setStatus(text: string, isBusy: boolean): void {
  const status = byId('status')
  status.textContent = text
  status.setAttribute('aria-busy', String(isBusy))
}
