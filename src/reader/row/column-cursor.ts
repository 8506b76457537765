import { corrupt, type ErrorLocation } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import type { WriterQuirks } from '../../format/writer-quirks.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { ChunkPages } from './chunk-pages.ts'
import type { LeafBuilder } from './leaf-builder.ts'
import { type DataPage, PageCursor } from './page-cursor.ts'
import { ByteSink } from './sinks.ts'
import type { Page, StoredPages } from './stored-pages.ts'

/** Stands before the first page. Having no entries, it is never asked for a level or a value. */
const NO_PAGE: DataPage = { entries: 0, open: () => undefined as never }

/** Reads one leaf a row at a time, across pages, and can go back to a marked row. */
export class ColumnCursor {
  /** The current row's levels, in pairs: repetition, definition. */
  readonly levels = new ByteSink()
  readonly #node: ParquetType
  readonly #pages: ChunkPages
  readonly #limits: Limits
  readonly #carriesPrefix: boolean
  #page: PageCursor
  #rowEntries = 0
  /** The last value of the pages before this one, for writers whose prefixes reach back that far. */
  #carried: Uint8Array = new Uint8Array(0)
  #marked: { page: DataPage; taken: number; carried: Uint8Array }
  /** The pages fetched since the mark, of which the first `reopened` lie behind the cursor. */
  #sinceMark: Page[] = []
  #reopened = 0

  constructor(node: ParquetType, column: StoredPages, limits: Limits, quirks: WriterQuirks) {
    this.#node = node
    this.#pages = new ChunkPages(node, column, limits, quirks)
    this.#limits = limits
    this.#carriesPrefix = quirks.deltaPrefixSpansPages
    this.#page = this.#cursorOn(NO_PAGE)
    this.#marked = { page: NO_PAGE, taken: 0, carried: this.#carried }
  }

  get location(): ErrorLocation {
    const { offset } = this.#pages
    return { path: this.#node.path, ...(offset === undefined ? {} : { offset }) }
  }

  get ended(): boolean {
    return this.#page.ended && this.#reopened === this.#sinceMark.length && this.#pages.ended
  }

  /**
   * Reads a row; false means "call `nextPage`, then call again". Entries defined to `slotLevel` or beyond go to
   * `builder`. Without a builder the row is passed over.
   */
  readRow(builder: LeafBuilder | undefined, slotLevel: number): boolean {
    const page = this.#page
    const { levels } = this
    if (this.#rowEntries === 0) levels.length = 0
    while (!page.ended) {
      const repetition = page.peek()
      if (repetition === 0 && this.#rowEntries > 0) return this.#endRow()
      if (repetition > 0 && this.#rowEntries === 0) throw corrupt('The column chunk starts in the middle of a row')
      if (++this.#rowEntries > this.#limits.rowValues) {
        checkLimit(this.#limits, 'rowValues', this.#rowEntries, 'The number of values in a row so far')
      }
      const definition = page.take()
      if (builder) {
        levels.pushByte(repetition)
        levels.pushByte(definition)
        if (definition >= slotLevel) builder.add(page.value)
      }
      if (this.#node.repetitionLevel === 0) return this.#endRow()
    }
    if (!this.ended) return false
    if (this.#rowEntries === 0) throw corrupt('The column chunk has fewer rows than its row group')
    return this.#endRow()
  }

  async nextPage(): Promise<void> {
    const last = this.#page.decoder
    if (this.#carriesPrefix && last) this.#carried = last.bytes.subarray(last.start, last.end)
    if (this.#reopened === this.#sinceMark.length) this.#sinceMark.push(await this.#pages.fetch())
    this.#page = this.#cursorOn(await this.#pages.prepare(this.#sinceMark[this.#reopened++], this.#carried))
  }

  /** Remembers the start of the next row, and forgets all before it. */
  mark(): void {
    this.#marked = { page: this.#page.page, taken: this.#page.taken, carried: this.#carried }
    this.#sinceMark = this.#sinceMark.slice(this.#reopened)
    this.#reopened = 0
  }

  returnToMark(): void {
    this.#page = this.#cursorOn(this.#marked.page)
    while (this.#page.taken < this.#marked.taken) this.#page.take()
    this.#carried = this.#marked.carried
    this.#reopened = 0
  }

  #endRow(): true {
    this.#rowEntries = 0
    return true
  }

  #cursorOn(page: DataPage): PageCursor {
    return new PageCursor(page, this.#node.repetitionLevel, this.#node.definitionLevel)
  }
}
