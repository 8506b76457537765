// Page headers as JavaScript reads them: for the row engine, and for the pages that the kernels cannot read alone.
import { corrupt } from '../common/errors.ts'
import { checkLimit } from '../common/limits.ts'
import { ENCODINGS, memberNumber, PAGE_TYPES } from '../common/parquet-enums.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import { type PageHeader, parsePageHeader } from '../format/page-header.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import type { ChunkFetcher } from './chunk-fetcher.ts'
import type { ChunkSource } from './chunk-source.ts'
import type { RowGroupDecoder } from './row-group-decoder.ts'

/** The header of the page at `offset`, which has `ordinal` data pages before it. */
export async function readPageHeader(
  source: ChunkSource,
  fetcher: ChunkFetcher,
  offset: number,
  ordinal: number,
): Promise<PageHeader> {
  const { start, end, decryptor, file } = source
  const read = (length: number): Promise<Uint8Array> => fetcher.read(offset, length)
  if (decryptor) return decryptor.pageHeader(read, end - offset, ordinal, offset === start, file.limits)
  for (let bytes = await read(1); ; bytes = await read(Math.min(end - offset, bytes.length * 2 + 1))) {
    const header = parsePageHeader(bytes, 0)
    if (header && offset + header.headerSize + header.compressedSize <= end) return header
    if (header) throw corrupt('The page runs past the end of its column chunk')
    if (offset + bytes.length >= end) throw corrupt('The column chunk ends inside a page header')
    checkLimit(file.limits, 'footerBytes', bytes.length, "A page header's size")
  }
}

/** Gives a decoder the headers of one chunk that are unusual or encrypted, and the bodies of encrypted pages. */
export class UnusualPages {
  readonly #source: ChunkSource
  readonly #fetcher: ChunkFetcher
  /** By position in the file. What has been read waits here until the decoder asks again, since it may have moved on. */
  readonly #pages = new Map<number, { readonly header: PageHeader; body?: Uint8Array }>()

  constructor(source: ChunkSource, fetcher: ChunkFetcher) {
    this.#source = source
    this.#fetcher = fetcher
  }

  /** As `PageSupply.supply`. */
  supply(decoder: RowGroupDecoder, column: number, status: number): Promise<unknown> | undefined {
    const source = this.#source
    const offset = decoder.heap.reply[layout.REPLY_PAGE_OFFSET]
    const ordinal = decoder.heap.reply[layout.REPLY_PAGE_ORDINAL]
    const page = this.#pages.get(offset)
    if (!page)
      return readPageHeader(source, this.#fetcher, offset, ordinal).then(header => this.#pages.set(offset, { header }))
    const { header, body } = page
    if (status === layout.NEEDS_BYTES && !body) {
      return this.#fetcher.read(offset + header.headerSize, header.compressedSize).then(async bytes => {
        const stored = bytes.subarray(0, header.compressedSize)
        source.file.verifyChecksum?.(header, stored)
        page.body = await (source.decryptor as ColumnDecryptor).pageBody(header, stored, ordinal)
      })
    }
    if (status === layout.NEEDS_HEADER) setHeader(decoder, column, header)
    else setBody(decoder, column, body as Uint8Array)
    if (status === layout.NEEDS_BYTES || !source.decryptor) this.#pages.delete(offset)
    return undefined
  }
}

function setBody({ heap, group }: RowGroupDecoder, column: number, body: Uint8Array): void {
  const address = heap.kernels.setBody(group, column, body.length) >>> 0
  heap.bytes.set(body, address)
}

function setHeader({ heap, group }: RowGroupDecoder, column: number, header: PageHeader): void {
  heap.kernels.setHeader(
    group,
    column,
    memberNumber(PAGE_TYPES, header.type),
    header.headerSize,
    header.compressedSize,
    header.uncompressedSize,
    header.crc ?? -1,
    header.numValues,
    memberNumber(ENCODINGS, header.encoding),
    memberNumber(ENCODINGS, header.definitionLevelEncoding),
    memberNumber(ENCODINGS, header.repetitionLevelEncoding),
    header.definitionLevelsSize,
    header.repetitionLevelsSize,
    Number(header.isCompressed),
  )
}
