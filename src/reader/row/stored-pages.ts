import { corrupt, locate } from '../../common/errors.ts'
import { checkLimit } from '../../common/limits.ts'
import type { ColumnChunk } from '../../format/metadata.ts'
import type { PageHeader } from '../../format/page-header.ts'
import { ChunkFetcher } from '../chunk-fetcher.ts'
import type { ChunkSource } from '../chunk-source.ts'
import { readPageHeader } from '../page-headers.ts'

const PREFETCH_BYTES = 2 ** 20

/** A page that has been fetched, checked and decrypted. */
export interface Page {
  readonly header: PageHeader
  /** Still compressed. */
  readonly body: Uint8Array
  /** Where its header is in the file. */
  readonly offset: number
}

/** Every page of a chunk in order, the dictionary included. */
export class StoredPages {
  readonly chunk: ColumnChunk
  readonly #source: ChunkSource
  readonly #fetcher: ChunkFetcher
  /** The next page's position, and the data pages and level entries before it. */
  #offset: number
  #ordinal = 0
  #entries = 0

  constructor(source: ChunkSource) {
    source.checkReadable()
    this.chunk = source.chunk
    this.#source = source
    this.#offset = source.start
    this.#fetcher = new ChunkFetcher(source, source.file.source.remote ? PREFETCH_BYTES : 0)
    this.#fetcher.expect([0, source.numRows])
  }

  /** Undefined at the end of the chunk. */
  async nextPage(): Promise<Page | undefined> {
    const offset = this.#offset
    if (offset >= this.#source.end || this.#entries >= this.chunk.numValues) return undefined
    try {
      return await this.#readPage(offset, await readPageHeader(this.#source, this.#fetcher, offset, this.#ordinal))
    } catch (error) {
      throw locate(error, { ...this.#source.location, offset })
    }
  }

  async #readPage(offset: number, header: PageHeader): Promise<Page> {
    const { decryptor, file } = this.#source
    const { headerSize, compressedSize, uncompressedSize } = header
    const size = Math.max(compressedSize, uncompressedSize)
    checkLimit(file.limits, 'pageBytes', size, "A page's size")
    file.inflated.bytes += size
    checkLimit(file.limits, 'inflatedBytes', file.inflated.bytes, 'The size of the pages read so far')
    const stored = (await this.#fetcher.read(offset + headerSize, compressedSize)).subarray(0, compressedSize)
    file.verifyChecksum?.(header, stored)
    const body = decryptor ? await decryptor.pageBody(header, stored, this.#ordinal) : stored
    this.#offset = offset + headerSize + compressedSize
    if (header.type === 'DATA_PAGE' || header.type === 'DATA_PAGE_V2') {
      this.#ordinal++
      this.#entries += header.numValues
    }
    if (this.#entries > this.chunk.numValues) {
      throw corrupt(`The pages hold more than the ${this.chunk.numValues} values that the column chunk declares`)
    }
    file.counters.pagesRead++
    return { header, body, offset }
  }
}
