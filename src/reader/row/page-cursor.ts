import { corrupt } from '../../common/errors.ts'
import type { IntegerDecoder } from './runs.ts'
import type { ValueDecoder } from './value-decoder.ts'

/** A data page after decompression. Each call of `open` starts again at its first entry. */
export interface DataPage {
  readonly entries: number
  open(): { repetitions: IntegerDecoder; definitions: IntegerDecoder; values(): ValueDecoder }
}

/** Steps through the entries of one data page: each is two levels and, at the highest definition level, a value. */
export class PageCursor {
  readonly page: DataPage
  taken = 0
  /** The value of the entry just taken, if it has one. */
  value: ValueDecoder | undefined
  /** Made for the first value, since a page of nulls may lack even its encoding's header. */
  decoder: ValueDecoder | undefined
  readonly #streams: ReturnType<DataPage['open']>
  readonly #maxRepetition: number
  readonly #maxDefinition: number
  #peeked = -1

  constructor(page: DataPage, maxRepetition: number, maxDefinition: number) {
    this.page = page
    this.#streams = page.open()
    this.#maxRepetition = maxRepetition
    this.#maxDefinition = maxDefinition
  }

  get ended(): boolean {
    return this.taken === this.page.entries
  }

  /** The repetition level of the entry that comes next. */
  peek(): number {
    if (this.#peeked < 0) this.#peeked = checked(this.#streams.repetitions.next(), this.#maxRepetition, 'Repetition')
    return this.#peeked
  }

  /** Takes the next entry and returns its definition level. */
  take(): number {
    this.peek()
    this.#peeked = -1
    const definition = checked(this.#streams.definitions.next(), this.#maxDefinition, 'Definition')
    this.value = undefined
    if (definition === this.#maxDefinition) {
      this.decoder ??= this.#streams.values()
      this.decoder.next()
      this.value = this.decoder
    }
    if (++this.taken === this.page.entries) this.decoder?.finish()
    return definition
  }
}

function checked(level: number, max: number, kind: string): number {
  if (level > max) throw corrupt(`${kind} level ${level} is above the column's maximum of ${max}`)
  return level
}
