import type { Cell, SchemaNode } from '../protocol.ts'
import { clamp } from './dom.ts'

const PADDING = 26
/** A column grows past this many characters only if the window has room to spare. */
const MAX_CHARACTERS = 44
const MIN_CHARACTERS = 6
/** A wide column narrows down to this many characters if that makes the whole table fit. */
const NARROW_CHARACTERS = 28

/** Columns grow to fit the cells that have been seen and never shrink, so that scrolling does not make them jitter. */
export class ColumnWidths {
  /** The left edge of each column, then the right edge of the last. */
  edges: number[] = [0]
  readonly #wanted: number[]
  #available = 0
  readonly #characterWidth: number

  constructor(columns: readonly SchemaNode[], characterWidth: number) {
    this.#characterWidth = characterWidth
    this.#wanted = columns.map(({ name, type }) =>
      clamp(Math.max(name.length + 1, type.length), MIN_CHARACTERS, MAX_CHARACTERS),
    )
  }

  fit(column: number, cells: readonly Cell[]): void {
    for (const { tokens, children } of cells) {
      const text = tokens.map(([, text]) => text).join('')
      // East Asian characters and emoji take about two places.
      const length = text.length + (text.match(/[\u2e80-\ud7ff]/g)?.length ?? 0) + (children > 0 ? 6 : 0)
      this.#wanted[column] = Math.max(this.#wanted[column], length)
    }
  }

  layOut(available: number): void {
    const pixels = (characters: number): number => Math.ceil(characters * this.#characterWidth) + PADDING
    const widthsAt = (most: number): number[] => this.#wanted.map(wanted => pixels(Math.min(wanted, most)))
    const spareAt = (most: number): number => widthsAt(most).reduce((spare, width) => spare - width, available)
    let most = MAX_CHARACTERS
    if (spareAt(NARROW_CHARACTERS) >= 0) while (spareAt(most) < 0) most--
    const long = this.#wanted.filter(wanted => wanted > most).length
    const share = Math.floor(Math.max(0, spareAt(most)) / (long || 1))
    this.#available = available
    this.edges = [0]
    for (const [i, width] of widthsAt(most).entries()) {
      this.edges.push(this.edges[i] + Math.min(width + share, pixels(this.#wanted[i])))
    }
  }

  /** The width to scroll through, with room after the last column for `scrollToShow` to reach it. */
  get scrollWidth(): number {
    const last = this.edges.length - 2
    return last < 0 ? 0 : Math.max(this.edges[last + 1], this.scrollToShow(last, 0) + this.#available)
  }

  /** The scroll position that shows a column. It is a column's edge, since a number without its first digits misleads. */
  scrollToShow(column: number, scrolled: number): number {
    const [left = 0, right = left] = this.edges.slice(column, column + 2)
    if (left < scrolled) return left
    if (right <= scrolled + this.#available) return scrolled
    return Math.min(left, this.edges.find(edge => edge >= right - this.#available) ?? left)
  }

  /** The columns that lie at least partly within [from, to). */
  within(from: number, to: number): number[] {
    const columns: number[] = []
    for (let i = 0; i + 1 < this.edges.length && this.edges[i] < to; i++) if (this.edges[i + 1] > from) columns.push(i)
    return columns
  }
}
