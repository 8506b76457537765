import type { Cell, SchemaNode } from '../protocol.ts'

const PADDING = 26
const MIN_PIXELS = 48
/** Characters' room for the arrow beside a sorted column's name. */
const SORT_MARK = 2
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
  /** Widths in pixels that the user has set. */
  readonly #chosen = new Map<number, number>()
  #available = 0
  readonly #characterWidth: number

  constructor(columns: readonly SchemaNode[], characterWidth: number) {
    this.#characterWidth = characterWidth
    this.#wanted = columns.map(({ name, type }) => Math.max(name.length + SORT_MARK, type.length, MIN_CHARACTERS))
  }

  fit(column: number, cells: readonly Cell[]): void {
    for (const { tokens, children } of cells) {
      const text = tokens.map(([, text]) => text).join('')
      // East Asian characters and emoji take about two places.
      const length = text.length + (text.match(/[\u2e80-\ud7ff]/g)?.length ?? 0) + (children > 0 ? 6 : 0)
      this.#wanted[column] = Math.max(this.#wanted[column], length)
    }
  }

  setWidth(column: number, pixels: number): void {
    this.#chosen.set(column, Math.max(MIN_PIXELS, pixels))
  }

  /** Makes a column wide enough for its name and for all the cells that have been seen. */
  fitWhole(column: number): void {
    this.setWidth(column, this.#pixels(this.#wanted[column]))
  }

  #pixels(characters: number): number {
    return Math.ceil(characters * this.#characterWidth) + PADDING
  }

  layOut(available: number): void {
    const widthsAt = (most: number): number[] => this.#wanted.map(wanted => this.#pixels(Math.min(wanted, most)))
    const spareAt = (most: number): number => widthsAt(most).reduce((spare, width) => spare - width, available)
    let most = MAX_CHARACTERS
    if (spareAt(NARROW_CHARACTERS) >= 0) while (spareAt(most) < 0) most--
    const long = this.#wanted.filter(wanted => wanted > most).length
    const share = Math.floor(Math.max(0, spareAt(most)) / (long || 1))
    this.#available = available
    this.edges = [0]
    for (const [i, width] of widthsAt(most).entries()) {
      this.edges.push(this.edges[i] + (this.#chosen.get(i) ?? Math.min(width + share, this.#pixels(this.#wanted[i]))))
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
