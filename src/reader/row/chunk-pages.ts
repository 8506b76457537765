import { loadCodec } from '../../codecs/codecs.ts'
import { corrupt } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import type { WriterQuirks } from '../../format/writer-quirks.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { ByteInput } from './byte-input.ts'
import type { Dictionary } from './dictionary.ts'
import { levelsV1, levelsV2, readDictionary, type Storage, valueDecoder } from './encodings.ts'
import type { DataPage } from './page-cursor.ts'
import type { Page, StoredPages } from './stored-pages.ts'

/** Turns the stored pages of one column chunk into data pages, and keeps its dictionary. */
export class ChunkPages {
  /** Where the page that was last worked on lies in the file. */
  offset: number | undefined
  readonly #node: ParquetType
  readonly #column: StoredPages
  readonly #limits: Limits
  readonly #quirks: WriterQuirks
  #dictionary: Dictionary | undefined
  #entriesFetched = 0

  constructor(node: ParquetType, column: StoredPages, limits: Limits, quirks: WriterQuirks) {
    this.#node = node
    this.#column = column
    this.#limits = limits
    this.#quirks = quirks
  }

  get ended(): boolean {
    return this.#entriesFetched >= this.#column.chunk.numValues
  }

  /** The next data page that has entries, still compressed. */
  async fetch(): Promise<Page> {
    const { numValues } = this.#column.chunk
    for (;;) {
      const page = await this.#column.nextPage()
      if (!page) throw corrupt(`The column chunk's pages end after ${this.#entriesFetched} of its ${numValues} values`)
      const { header } = page
      this.offset = page.offset
      if (header.type === 'DICTIONARY_PAGE') {
        if (this.#dictionary) throw corrupt('The column chunk has a second dictionary page')
        const entries = await this.#inflate(page.body, header.uncompressedSize)
        this.#dictionary = readDictionary(entries, header.encoding, header.numValues, this.#node.leaf as Storage)
      } else if ((header.type === 'DATA_PAGE' || header.type === 'DATA_PAGE_V2') && header.numValues > 0) {
        this.#entriesFetched += header.numValues
        if (this.#entriesFetched > numValues)
          throw corrupt(`The column chunk's pages hold more than its ${numValues} values`)
        return page
      }
    }
  }

  /** `previous` is the last value before the page. */
  async prepare({ header, body, offset }: Page, previous: Uint8Array): Promise<DataPage> {
    this.offset = offset
    const dictionary = this.#dictionary
    const { repetitionLevel, definitionLevel, leaf } = this.#node
    const entries = header.numValues
    const values = (section: Uint8Array) => () =>
      valueDecoder(section, header.encoding, leaf as Storage, dictionary, previous)

    if (header.type === 'DATA_PAGE') {
      const bytes = await this.#inflate(body, header.uncompressedSize)
      const open: DataPage['open'] = () => {
        const input = new ByteInput(bytes, 'levels')
        return {
          repetitions: levelsV1(input, 'repetition levels', repetitionLevel, header.repetitionLevelEncoding, entries),
          definitions: levelsV1(input, 'definition levels', definitionLevel, header.definitionLevelEncoding, entries),
          values: values(input.rest()),
        }
      }
      return { entries, open }
    }

    const input = new ByteInput(body, 'levels')
    const repetitions = input.take(header.repetitionLevelsSize)
    const definitions = input.take(header.definitionLevelsSize)
    const size = header.uncompressedSize - input.at
    let section = input.rest()
    checkLimit(this.#limits, 'pageBytes', header.uncompressedSize, "A page's size")
    if (section.length > 0 && (header.isCompressed || this.#quirks.v2AlwaysCompressed)) {
      section = await this.#inflate(section, size)
    }
    const open: DataPage['open'] = () => ({
      repetitions: levelsV2(repetitions, 'repetition levels', repetitionLevel),
      definitions: levelsV2(definitions, 'definition levels', definitionLevel),
      values: values(section),
    })
    return { entries, open }
  }

  async #inflate(stored: Uint8Array, size: number): Promise<Uint8Array> {
    checkLimit(this.#limits, 'pageBytes', size, "A page's size")
    const name = this.#column.chunk.codec
    if (name === 'UNCOMPRESSED') return stored
    const codec = await loadCodec(name)
    const bytes = new Uint8Array(size)
    if (stored.length > 0 || size > 0) codec.decompress(stored, bytes)
    return bytes
  }
}
