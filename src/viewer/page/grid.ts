import { formatCount } from '../../common/quantities.ts'
import type { Cell, SchemaNode } from '../protocol.ts'
import { ColumnWidths } from './column-widths.ts'
import { clamp, h, setAttributes, setChildren, spansOf, styled } from './dom.ts'
import { GridHeader } from './grid-header.ts'
import type { Place } from './place.ts'
import type { RowBlocks } from './row-blocks.ts'
import { VirtualScroll } from './virtual-scroll.ts'

// The style sheet has the same two heights.
const ROW = 28
const HEADER = 46
const ROWS_AHEAD = 16
const PIXELS_AHEAD = 200
/** The pixels that each key adds to the active column's width. */
const WIDTH_KEYS: Record<string, number> = { '+': 40, '=': 40, '-': -40 }

interface GridListener {
  onMove(): void
  onExpand(): void
  onCopy(): void
  onSort(column: number): void
  onDraw(): void
}

/** The table. Only the cells in view exist as elements; focus stays on the grid, which names its active cell. */
export class Grid {
  readonly element = h('div.grid', { role: 'grid', tabindex: 0, 'aria-label': 'Rows', 'aria-readonly': true })
  rows: RowBlocks | undefined
  position = 0
  column = 0
  /** Whether the active cell's value is open in the inspector. */
  isExpanded = false
  readonly #header: GridHeader
  readonly #corner: HTMLElement
  readonly #body = h('div', { role: 'rowgroup' })
  readonly #viewport = h('div.viewport', { role: 'presentation' }, this.#body)
  readonly #spacer = h('div.spacer', { role: 'presentation' }, this.#viewport)
  readonly #scroll = new VirtualScroll(this.element, this.#spacer, () => this.invalidate())
  readonly #widths: ColumnWidths
  readonly #gutter: number
  /** The drawn rows by position. An element is reused while its `state` stays the same. */
  #drawn = new Map<number, { element: HTMLElement; state: string }>()
  #frame = 0
  readonly #columns: readonly SchemaNode[]
  readonly #listener: GridListener

  constructor(parent: HTMLElement, columns: readonly SchemaNode[], numRows: number, listener: GridListener) {
    this.#columns = columns
    this.#listener = listener
    const probe = h('span', {}, '0'.repeat(100))
    parent.replaceChildren(this.element)
    this.element.append(probe)
    const characterWidth = probe.offsetWidth / 100
    this.element.replaceChildren(this.#spacer)
    this.#widths = new ColumnWidths(columns, characterWidth)
    this.#gutter = Math.ceil(Math.max(3, formatCount(numRows).length) * characterWidth) + 24
    this.#corner = this.#rowHeader('columnheader', 'row')
    this.#header = new GridHeader(columns, this.#widths, {
      onResize: () => this.invalidate(),
      onSort: column => {
        this.moveToColumn(column)
        listener.onSort(column)
      },
    })
    this.#viewport.prepend(this.#header.element)
    new ResizeObserver(() => this.resize()).observe(this.element)
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('click', event => this.#onClick(event))
  }

  /** The position of the first row in view. */
  get top(): number {
    return Math.round(this.#scroll.offset / ROW)
  }

  /** Shows other rows: from their start, or from `place`. */
  show(rows: RowBlocks, place?: Place): void {
    this.rows?.close()
    this.rows = rows
    this.position = clamp(place?.position ?? 0, 0, rows.count - 1)
    this.column = clamp(place?.column ?? this.column, 0, this.#columns.length - 1)
    this.#scroll.offset = (place?.top ?? 0) * ROW
    this.#drawn.clear()
    this.resize()
    if (place) this.#revealColumn()
  }

  /** Call when the number of rows has changed. */
  resize(): void {
    const count = this.rows?.count ?? 0
    setAttributes(this.element, { 'aria-rowcount': count + 1, 'aria-colcount': this.#columns.length + 1 })
    this.#scroll.resize(HEADER + count * ROW)
    this.draw()
  }

  fit(column: number, cells: readonly Cell[]): void {
    this.#widths.fit(column, cells)
  }

  /** Makes a cell the active one and brings it into view. */
  moveTo(position: number, column = this.column, centre = false): void {
    this.position = clamp(position, 0, (this.rows?.count ?? 0) - 1)
    this.column = clamp(column, 0, this.#columns.length - 1)
    this.reveal(centre)
    this.#listener.onMove()
  }

  /** Makes a column the active one without moving the rows. An active row that is out of view gives way to the first in view. */
  moveToColumn(column: number): void {
    const rowsInView = (this.element.clientHeight - HEADER) / ROW
    if (this.position < this.top || this.position >= this.top + rowsInView) this.position = this.top
    this.column = column
    this.#revealColumn()
    this.invalidate()
    this.#listener.onMove()
  }

  /** Brings the active cell into view. */
  reveal(centre = false): void {
    const top = this.position * ROW
    const room = this.element.clientHeight - HEADER - ROW
    this.#scroll.moveTo(centre ? top - ROW * Math.floor(room / ROW / 2) : clamp(this.#scroll.offset, top - room, top))
    this.#revealColumn()
  }

  invalidate(): void {
    this.#frame ||= requestAnimationFrame(() => this.draw())
  }

  draw(): void {
    cancelAnimationFrame(this.#frame)
    this.#frame = 0
    const { rows } = this
    if (!rows) return
    const wasRevealed = this.#isColumnRevealed()
    this.#widths.layOut(this.element.clientWidth - this.#gutter)
    const { edges } = this.#widths
    this.#spacer.style.width = `${this.#gutter + this.#widths.scrollWidth}px`
    // Columns that have just grown must not push the active one out of view.
    if (wasRevealed) this.#revealColumn()
    const { clientHeight, clientWidth, scrollLeft } = this.element
    this.#viewport.style.height = `${Math.min(clientHeight, HEADER + rows.count * ROW)}px`
    const columns = this.#widths.within(scrollLeft - PIXELS_AHEAD, scrollLeft + clientWidth + PIXELS_AHEAD)
    const { offset } = this.#scroll
    const start = Math.floor(offset / ROW)
    const end = Math.min(rows.count, Math.ceil((offset + clientHeight - HEADER) / ROW))
    rows.need(start, Math.min(rows.count, end + ROWS_AHEAD), columns)

    const headers = columns.map(column => this.#placed(this.#header.cellOf(column, rows.query.sort), column))
    setChildren(this.#header.element, [this.#corner, ...headers])
    const layout = columns.map(column => `${column}:${edges[column + 1]}`).join()
    const drawn = new Map<number, { element: HTMLElement; state: string }>()
    for (let position = start; position < end; position++) {
      const loaded = columns.map(column => rows.cellAt(position, column)).map(cell => cell && 'code' in cell)
      const state = [layout, loaded, position === this.position && [this.column, this.isExpanded]].join()
      const old = this.#drawn.get(position)
      const element = old?.state === state ? old.element : this.#row(rows, position, columns)
      element.style.top = `${HEADER + position * ROW - offset}px`
      drawn.set(position, { element, state })
    }
    setChildren(
      this.#body,
      [...drawn.values()].map(({ element }) => element),
    )
    this.#drawn = drawn
    const active = this.#body.querySelector('.cell.active')
    setAttributes(this.element, { 'aria-activedescendant': active?.id, 'aria-busy': rows.isLoading })
    this.#listener.onDraw()
  }

  #isColumnRevealed(): boolean {
    const { scrollLeft, clientWidth } = this.element
    const { edges } = this.#widths
    return edges[this.column] >= scrollLeft && edges[this.column + 1] <= scrollLeft + clientWidth - this.#gutter + 1
  }

  #revealColumn(): void {
    const { scrollLeft } = this.element
    const wanted = this.#widths.scrollToShow(this.column, scrollLeft)
    if (wanted !== scrollLeft) this.element.scrollLeft = wanted
  }

  #rowHeader(role: string, text: string): HTMLElement {
    return styled(h('div.gutter', { role, 'aria-colindex': 1 }, text), { width: `${this.#gutter}px` })
  }

  #placed(element: HTMLElement, column: number): HTMLElement {
    const { edges } = this.#widths
    element.setAttribute('aria-colindex', String(column + 2))
    element.classList.toggle('numeric', /^(u?int\d|float|decimal)/.test(this.#columns[column].kind))
    element.classList.toggle('current', column === this.column)
    return styled(element, {
      left: `${this.#gutter + edges[column]}px`,
      width: `${edges[column + 1] - edges[column]}px`,
    })
  }

  #row(rows: RowBlocks, position: number, columns: readonly number[]): HTMLElement {
    const rowNumber = rows.rowNumberAt(position)
    return h(
      position === this.position ? 'div.row.active' : 'div.row',
      { role: 'row', 'aria-rowindex': position + 2 },
      this.#rowHeader('rowheader', rowNumber === undefined ? '' : formatCount(rowNumber)),
      ...columns.map(column => this.#cell(rows, position, column)),
    )
  }

  #cell(rows: RowBlocks, position: number, column: number): HTMLElement {
    const cell = rows.cellAt(position, column)
    const isActive = position === this.position && column === this.column
    const element = h(isActive ? 'div.cell.active' : 'div.cell', { role: 'gridcell', id: `cell-${position}-${column}` })
    if (!cell) element.classList.add('waiting')
    else if ('code' in cell)
      element.append(h('span.t-failed', { title: cell.message, 'aria-label': 'Not loaded' }, '–'))
    else if (cell.children > 0) {
      element.setAttribute('aria-expanded', String(isActive && this.isExpanded))
      const count = cell.tokens[0][0] === 'mark' ? cell.children : ''
      element.append(h('span.opener', { 'data-count': count, 'aria-hidden': true }), ...spansOf(cell.tokens))
    } else element.append(...spansOf(cell.tokens))
    return this.#placed(element, column)
  }

  #onClick({ target, detail }: MouseEvent): void {
    const cell = (target as Element).closest('[role=gridcell]')
    if (!cell) return
    const [, position, column] = cell.id.split('-').map(Number)
    this.moveTo(position, column)
    if (detail > 1 || cell.hasAttribute('aria-expanded')) this.#listener.onExpand()
  }

  #onKey(event: KeyboardEvent): void {
    const { position, column } = this
    const isFar = event.ctrlKey || event.metaKey
    const page = Math.max(1, Math.floor((this.element.clientHeight - HEADER) / ROW) - 1)
    const step = isFar ? Number.POSITIVE_INFINITY : 1
    const moves: Record<string, [number, number] | undefined> = {
      ArrowUp: [position - step, column],
      ArrowDown: [position + step, column],
      ArrowLeft: [position, column - step],
      ArrowRight: [position, column + step],
      PageUp: [position - page, column],
      PageDown: [position + page, column],
      Home: isFar ? [0, column] : [position, 0],
      End: isFar ? [step, column] : [position, this.#columns.length],
    }
    const move = event.altKey ? undefined : moves[event.key]
    if (move) this.moveTo(...move)
    else if (event.key === 'Enter' || event.key === ' ') this.#listener.onExpand()
    else if (event.key === 'c' && isFar) this.#listener.onCopy()
    else if (WIDTH_KEYS[event.key] && !isFar) {
      const { edges } = this.#widths
      this.#widths.setWidth(column, edges[column + 1] - edges[column] + WIDTH_KEYS[event.key])
      this.draw()
    } else return
    event.preventDefault()
  }
}
