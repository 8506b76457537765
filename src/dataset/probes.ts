// Structures of a column chunk that can prove a value absent.
import { onDemand } from '../common/on-demand.ts'
import type { Probe } from '../filter/judge.ts'
import { type ChunkSource, requestBytes } from '../reader/chunk-source.ts'
import { VectorReader } from '../reader/vector-reader.ts'
import { isFullyDictionaryEncoded } from './statistics/trust.ts'

const loadBloomFilters = /* @__PURE__ */ onDemand('bloom filters', () => import('./statistics/bloom.ts'))

/** More than any header takes. Older files do not give the filter's length, so its header is read first. */
const BLOOM_HEADER_BYTES = 64

/** Data pages up to this size cost less to fetch in vain than to ask for by a request of their own. */
const SMALL_CHUNK_BYTES = 32 * 1024

export async function readBloomFilter(source: ChunkSource): Promise<Probe | undefined> {
  const { bloomFilterOffset: offset, bloomFilterLength } = source.chunk
  if (!offset) return undefined
  const { bloomProbe, isProbeable, parseBloomHeader } = await loadBloomFilters()
  if (!isProbeable(source.node)) return undefined
  if (source.decryptor) {
    const read = (at: number, length: number) => source.readOptional(at, length, bytes => bytes)
    const bitset = await source.decryptor.bloomFilter(read, offset, bloomFilterLength, parseBloomHeader)
    const mayContain = bitset && bloomProbe(bitset, source.node)
    return mayContain && { mayContain }
  }
  const length = bloomFilterLength ?? Math.min(BLOOM_HEADER_BYTES, source.file.source.byteLength - offset)
  const start = await source.readOptional(offset, length, bytes => bytes)
  const header = start && parseBloomHeader(start)
  if (!header) return undefined
  const { headerSize, numBytes } = header
  if (bloomFilterLength !== undefined && headerSize + numBytes !== length) return undefined
  const bitset =
    headerSize + numBytes <= length
      ? start.subarray(headerSize, headerSize + numBytes)
      : await source.readOptional(offset + headerSize, numBytes, bytes => bytes)
  const mayContain = bitset && bloomProbe(bitset, source.node)
  return mayContain && { mayContain }
}

/** Fetches a small chunk's data pages along with its dictionary, and leaves them for the reader that follows. */
export function requestIfSmall(source: ChunkSource): void {
  const { chunk, dataStart, end } = source
  if (source.dictionary || source.requests.length > 0 || !isFullyDictionaryEncoded(chunk)) return
  if (end - dataStart > SMALL_CHUNK_BYTES || chunk.columnIndexOffset) return
  source.requestDictionary()
  if (source.dictionary) source.requests = [requestBytes(source.group, dataStart, end)]
}

export async function readDictionary(source: ChunkSource): Promise<Probe | undefined> {
  const { chunk, node } = source
  // The dictionary of a column in the legacy calendar holds values that are not yet rebased.
  if (!isFullyDictionaryEncoded(chunk) || node.type.kind === 'null' || node.leaf?.legacyCalendar) return undefined
  source.checkReadable()
  source.requestDictionary()
  const reader = new VectorReader(source.group, [node], {
    dictionaries: 'expand',
    compactStructs: false,
    useIndexes: false,
  })
  const dictionary = await reader.readDictionary().finally(() => reader.close())
  return dictionary.length > 0 ? { dictionary } : undefined
}
