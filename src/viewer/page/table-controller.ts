import { formatBytes, formatCount, plural } from '../../common/quantities.ts'
import { BLOCK_ROWS, type CellAddress, type Failure, type FileSummary, type QueryResult } from '../protocol.ts'
import { LatestTask, type WorkerClient } from './client.ts'
import { byId } from './dom.ts'
import type { FilterBox } from './filter-box.ts'
import { Grid } from './grid.ts'
import type { Inspector } from './inspector.ts'
import type { PruningMap } from './pruning-map.ts'
import { QueryReport } from './query-report.ts'
import { RowBlocks } from './row-blocks.ts'
import { leafNodesOf, type SchemaPanel } from './schema-panel.ts'

/** The parts of the page that outlive a file. */
export interface Panels {
  readonly schema: SchemaPanel
  readonly filter: FilterBox
  readonly inspector: Inspector
  readonly map: PruningMap
}

/** Ties the panels to one open file. */
export class TableController {
  readonly grid: Grid
  readonly #querying = new LatestTask()
  readonly #paging = new LatestTask()
  readonly #finding = new LatestTask()
  /** The last filter that ran to its end. */
  #settled: { where: string; status: string } | undefined
  readonly #client: WorkerClient
  readonly #summary: FileSummary
  readonly #panels: Panels

  constructor(client: WorkerClient, summary: FileSummary, panels: Panels) {
    this.#client = client
    this.#summary = summary
    this.#panels = panels
    const { schema, filter, map, inspector } = panels
    inspector.close()
    this.grid = new Grid(byId('table'), summary.columns, summary.numRows, {
      onMove: () => inspector.isOpen && this.#inspect(false),
      onExpand: () => this.#inspect(true),
      onCopy: () => void this.copy(),
    })
    schema.show(summary.columns)
    schema.onSelect = (column, { leaf }) => {
      this.grid.moveTo(this.grid.position, column)
      if (leaf) void this.#showPages(leaf.index)
    }
    filter.reset(summary.example)
    filter.onSubmit = where => void this.#run(where)
    map.onSelect = row => void this.goTo(row)
    void this.#run('')
  }

  /** Moves to a row of the file or, under a filter, to the first passing row from there on. */
  async goTo(row: number): Promise<void> {
    const { rows } = this.grid
    if (!rows) return
    // A failing filter is reported by the query, not here.
    const position = await this.#client.call('find', { where: rows.where, row }, this.#finding.next()).catch(() => 0)
    if (rows === this.grid.rows) this.grid.moveTo(position, undefined, true)
  }

  async copy(): Promise<void> {
    const address = this.#address
    if (!address) return
    try {
      await navigator.clipboard.writeText(await this.#client.call('copy', address))
      notify('Copied')
    } catch (failure) {
      notify(`Not copied: ${(failure as Failure).message}`)
    }
  }

  closeInspector(): void {
    this.#panels.inspector.close()
    this.grid.isExpanded = false
    this.grid.invalidate()
  }

  get #address(): CellAddress | undefined {
    const { rows, position, column } = this.grid
    return rows?.count && this.#summary.columns.length > 0 ? { where: rows.where, position, column } : undefined
  }

  #inspect(takesFocus: boolean): void {
    const address = this.#address
    if (!address) return
    void this.#panels.inspector.show(this.#client, address, takesFocus)
    this.#titleInspector()
    this.grid.isExpanded = true
    // The inspector has taken some of the table's room.
    if (takesFocus) this.grid.resize()
    this.grid.reveal()
  }

  #titleInspector(): void {
    const { rows, position, column } = this.grid
    const row = rows?.rowNumberAt(position)
    this.#panels.inspector.setTitle(
      this.#summary.columns[column].name,
      row === undefined ? '' : `row ${formatCount(row)}`,
    )
  }

  /** Runs a filter. The table keeps its rows until the new filter has some to show, so that a typing slip loses nothing. */
  async #run(where: string): Promise<void> {
    const { grid } = this
    const report = new QueryReport(where !== '')
    const rows = new RowBlocks(this.#client, where, {
      onCells: (column, cells) => grid.fit(column, cells),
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
        this.closeInspector()
        grid.show(rows)
      }
    }
    const started = performance.now()
    setStatus(where ? 'Filtering…' : 'Reading…', true)
    let result: QueryResult
    try {
      result = await this.#client.call('query', { where }, this.#querying.next(), progress => {
        setStatus(`${plural(progress.rows, 'row')} so far, ${formatBytes(progress.bytes)} read…`, true)
        if (progress.rows >= BLOCK_ROWS && rows.count === 0 && performance.now() - started > 300) showRows(BLOCK_ROWS)
      })
    } catch (failure) {
      const settled = this.#settled
      setStatus(settled?.status ?? '', false)
      this.#panels.filter.showError(where, failure as Failure)
      // The first rows of a filter that did not finish must not pass for all of them.
      if (settled && grid.rows?.where !== settled.where) void this.#run(settled.where)
      return
    }
    const total = plural(this.#summary.numRows, 'row')
    this.#settled = { where, status: where ? `${formatCount(result.numRows)} of ${total}` : total }
    setStatus(this.#settled.status, false)
    byId('no-rows-text').textContent = where ? 'No row passes this filter' : 'This file has no rows'
    byId('no-rows-clear').hidden = !where
    showRows(result.numRows)
    report.setFilterCost(result.cost, grid.rows?.isLoading ?? false)
    this.#panels.map.show(result.rowGroups, where !== '')
    await this.#showPages(result.filterLeaf ?? 0)
  }

  async #showPages(leaf: number): Promise<void> {
    const { map } = this.#panels
    const path = leafNodesOf(this.#summary.columns).find(node => node.leaf?.index === leaf)?.leaf?.path
    if (path === undefined) return
    map.showPages(await this.#client.call('pages', { leaf, rowGroups: map.wantsPagesOf }, this.#paging.next()), path)
  }
}

function setStatus(text: string, isBusy: boolean): void {
  const status = byId('status')
  status.textContent = text
  status.setAttribute('aria-busy', String(isBusy))
}

function notify(text: string): void {
  const toast = byId('toast')
  toast.textContent = text
  toast.animate({ opacity: [1, 1, 1, 0] }, 2000)
}
