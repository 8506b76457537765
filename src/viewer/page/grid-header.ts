import type { RowQuery, SchemaNode } from '../protocol.ts'
import type { ColumnWidths } from './column-widths.ts'
import { h } from './dom.ts'
import { distinctFrom, nameElement } from './names.ts'

interface HeaderListener {
  onSort(column: number): void
  onResize(): void
}

/** The grid's first row. A click on a column sorts by it, a drag of its edge resizes it, and a double click there fits it. */
export class GridHeader {
  readonly element = h('div.row.head', { role: 'row', 'aria-rowindex': 1 })
  readonly #columns: readonly SchemaNode[]
  readonly #distinctStarts: readonly number[]
  /** Cells are made once, since one that is replaced while a button is down gets no click. */
  readonly #cells = new Map<number, HTMLElement>()
  readonly #widths: ColumnWidths
  readonly #listener: HeaderListener

  constructor(columns: readonly SchemaNode[], widths: ColumnWidths, listener: HeaderListener) {
    this.#columns = columns
    this.#distinctStarts = distinctFrom(columns.map(({ name }) => name))
    this.#widths = widths
    this.#listener = listener
  }

  cellOf(column: number, sort: RowQuery['sort']): HTMLElement {
    const cell = this.#cells.get(column) ?? this.#makeCell(column)
    const isSorted = sort && sort.path[0] === this.#columns[column].path?.[0]
    cell.ariaSort = isSorted ? (sort.descending ? 'descending' : 'ascending') : null
    this.#cells.set(column, cell)
    return cell
  }

  #makeCell(column: number): HTMLElement {
    const { name, type } = this.#columns[column]
    const handle = h('div.resizer', { 'aria-hidden': true, title: 'Drag to resize; double-click to fit' })
    const parts = [nameElement(name, this.#distinctStarts[column]), h('div.type', {}, type), handle]
    const cell = h('div.cell', { role: 'columnheader', title: name }, ...parts)
    cell.onclick = ({ target }) => target === handle || this.#listener.onSort(column)
    handle.ondblclick = () => {
      this.#widths.fitWhole(column)
      this.#listener.onResize()
    }
    handle.onpointerdown = ({ clientX: startX }) => {
      const startWidth = cell.offsetWidth
      const drag = new AbortController()
      const resize = ({ clientX }: PointerEvent): void => {
        this.#widths.setWidth(column, startWidth + clientX - startX)
        this.#listener.onResize()
      }
      addEventListener('pointermove', resize, { signal: drag.signal })
      for (const type of ['pointerup', 'pointercancel'])
        addEventListener(type, () => drag.abort(), { signal: drag.signal })
    }
    return cell
  }
}
