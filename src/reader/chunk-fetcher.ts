import { appendRange, type RowRanges } from '../common/row-ranges.ts'
import type { ColumnChunk } from '../format/metadata.ts'
import type { PageLocation } from '../format/page-index.ts'
import { type ChunkSource, type RequestedBytes, requestBytes } from './chunk-source.ts'

/** Taken along by a read of bytes that were not expected: usually enough for the next page header. */
export const HEADER_LOOKAHEAD = 1024
/** The most that one request takes along or fetches ahead, so that decoding can start while the rest arrives. */
const MAX_REQUEST = 2 ** 21

/** The page size of most writers. */
const USUAL_PAGE_BYTES = 2 ** 20
/** A run that reads a part of no more row groups than this is taken for a lookup. */
const LOOKUP_ROW_GROUPS = 2
/** A read of a row group's first rows, up to this many, is a preview and no lookup. */
const PREVIEW_ROWS = 1000

/** By the run's counters, the first row groups of which it has read only a part. */
const partlyRead = /* @__PURE__ */ new WeakMap<object, Set<object>>()

/** Fetches the bytes of one chunk, in the order of the file, from a source that has to be waited for. */
export class ChunkFetcher {
  readonly #source: ChunkSource
  readonly #prefetchBytes: number
  /** Byte ranges likely to be needed, as ascending [start, end, ...] pairs. */
  #expected: number[] = []
  /** Ascending, and not overlapping. */
  readonly #requests: RequestedBytes[]
  /** The furthest byte that has been asked for by the reader. */
  #position: number

  /** `prefetchBytes` is how much may be fetched before it is needed. It is 0 where waiting costs little. */
  constructor(source: ChunkSource, prefetchBytes: number) {
    this.#source = source
    this.#prefetchBytes = prefetchBytes
    this.#position = source.start
    this.#requests = [...source.requests]
    source.requests = this.#requests
  }

  /** Says which rows will be read. With `pages`, only theirs are expected; without, all bytes up to the last row's. */
  expect(ranges: RowRanges, pages?: readonly PageLocation[]): void {
    const source = this.#source
    if (pages) {
      this.#expected = bytesOfPages(pages, ranges)
      // Asked for now, the dictionary shares the round trip of the data pages.
      const hasStarted = this.#position > source.start || this.#requests[0]?.start === source.start
      if (!hasStarted && mayUseDictionary(source.chunk, findPage(pages, ranges[0]))) source.requestDictionary()
    } else {
      // The rows are taken to be of one size.
      const { dataStart, end, numRows } = source
      const share = ranges[ranges.length - 1] / numRows
      const bytes = Math.ceil((end - dataStart) * share + (share < 1 ? pageMargin(source, ranges) : 0))
      const last = Math.min(end, dataStart + Math.max(bytes, HEADER_LOOKAHEAD))
      this.#expected = [source.dictionary?.end ?? source.start, last]
    }
    this.#prefetch()
  }

  /** The bytes from `offset` on that have arrived, if any. Those before `offset` are let go. */
  held(offset: number): Uint8Array | undefined {
    const request = this.#requestAt(offset)
    return request?.bytes?.subarray(offset - request.start)
  }

  /** Asks for whatever is missing of a range, and resolves once its first byte is held. */
  fetch(start: number, end: number): Promise<unknown> {
    const requests = this.#requests
    const first = this.#requestAt(start)
    let from = first === this.#source.dictionary && first ? first.end : start
    for (let i = 0; from < end; i++) {
      const next = requests.at(i)
      if (!next || next.start > from) {
        const until = Math.min(this.#extendedEnd(end), next?.start ?? this.#source.end)
        requests.splice(i, 0, requestBytes(this.#source.group, from, until, true))
      }
      from = Math.max(from, requests[i].end)
    }
    this.#prefetch()
    return (first ?? requests[0]).arrival
  }

  /** At least `length` bytes from `offset` on, which must end within the chunk. They stay valid. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    let joined: Uint8Array | undefined
    for (let filled = 0; filled < length; ) {
      const held = this.held(offset + filled)
      if (!held) await this.fetch(offset + filled, offset + length)
      else if (filled === 0 && held.length >= length) return held
      else {
        joined ??= new Uint8Array(length)
        joined.set(held.subarray(0, length - filled), filled)
        filled += held.length
      }
    }
    return joined ?? new Uint8Array(0)
  }

  #requestAt(offset: number): RequestedBytes | undefined {
    const { dictionary } = this.#source
    if (dictionary && offset < dictionary.end) return dictionary
    const requests = this.#requests
    while (requests.length > 0 && requests[0].end <= offset) requests.shift()
    if (offset > this.#position) {
      this.#position = offset
      this.#prefetch()
    }
    return requests.length > 0 && requests[0].start <= offset ? requests[0] : undefined
  }

  /** Where a request that must reach `end` had best stop. */
  #extendedEnd(end: number): number {
    const expected = this.#expected
    let i = 0
    while (i < expected.length && expected[i + 1] < end) i += 2
    // What is taken along shrinks with the column's share of the budget, or a thousand columns would hold gigabytes.
    const along = Math.min(MAX_REQUEST, 4 * this.#prefetchBytes || MAX_REQUEST)
    return expected[i] < end ? Math.min(expected[i + 1], end + along) : end + HEADER_LOOKAHEAD
  }

  /** Requests expected bytes after all that has been requested, up to the amount allowed. */
  #prefetch(): void {
    const expected = this.#expected
    const requests = this.#requests
    let room = this.#prefetchBytes
    for (const { start, end } of requests) if (start >= this.#position) room -= end - start
    let position = Math.max(this.#position, requests.at(-1)?.end ?? 0)
    while (expected.length > 0 && expected[1] <= this.#position) expected.splice(0, 2)
    for (let i = 0; i < expected.length && room > 0; ) {
      const start = Math.max(position, expected[i])
      const end = Math.min(expected[i + 1], start + Math.min(MAX_REQUEST, Math.ceil(this.#prefetchBytes / 2)))
      if (end <= start) i += 2
      else {
        requests.push(requestBytes(this.#source.group, start, end))
        room -= end - start
        position = end
      }
    }
  }
}

/**
 * How far past a row its page may end, in a chunk without an offset index. A lookup fetches no byte in vain, and pays
 * a second round trip for the rest of the page. A longer run would pay that for each row group.
 */
function pageMargin({ chunk, dataStart, end, file, group }: ChunkSource, ranges: RowRanges): number {
  const pages = countPages(chunk, () => true)
  if (pages === 1) return end - dataStart
  const groups = partlyRead.get(file.counters) ?? new Set()
  partlyRead.set(file.counters, groups)
  if (groups.size < LOOKUP_ROW_GROUPS) groups.add(group.chunks)
  const isPreview = pages > 1 && ranges[0] === 0 && ranges[1] > 1 && ranges[ranges.length - 1] <= PREVIEW_ROWS
  if ((groups.has(group.chunks) && !isPreview) || !file.source.remote) return 0
  return pages > 1 ? (end - dataStart) / (pages - 1) : USUAL_PAGE_BYTES
}

/** The last page that starts at or before `row`. */
function findPage(pages: readonly PageLocation[], row: number): number {
  let low = 0
  for (let high = pages.length - 1; low < high; ) {
    const middle = (low + high + 1) >>> 1
    if (pages[middle].firstRow <= row) low = middle
    else high = middle - 1
  }
  return low
}

function bytesOfPages(pages: readonly PageLocation[], ranges: RowRanges): number[] {
  const bytes: number[] = []
  let next = 0
  for (let i = 0; i < ranges.length && next < pages.length; i += 2) {
    if (ranges[i + 1] <= pages[next].firstRow) continue
    const first = Math.max(next, findPage(pages, ranges[i]))
    next = findPage(pages, ranges[i + 1] - 1) + 1
    appendRange(bytes, pages[first].offset, pages[next - 1].offset + pages[next - 1].compressedSize)
  }
  return bytes
}

/** Whether the data page `ordinal` may hold keys. Writers fall back from a dictionary for good, so those pages come first. */
function mayUseDictionary(chunk: ColumnChunk, ordinal: number): boolean {
  return !chunk.encodingStats?.length || ordinal < countPages(chunk, encoding => encoding.endsWith('_DICTIONARY'))
}

/** The number of data pages whose encoding passes `test`. It is 0 if the writer does not say. */
function countPages({ encodingStats = [] }: ColumnChunk, test: (encoding: string) => boolean): number {
  const counted = encodingStats.filter(({ pageType, encoding }) => pageType !== 'DICTIONARY_PAGE' && test(encoding))
  return counted.reduce((pages, { count }) => pages + count, 0)
}
