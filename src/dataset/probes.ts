// Structures of a column chunk that can prove a value absent.
import { onDemand } from '../common/on-demand.ts'
import type { Probe } from '../filter/judge.ts'
import { type ChunkSource, requestBytes } from '../reader/chunk-source.ts'
import { VectorReader } from '../reader/vector-reader.ts'
import { isFullyDictionaryEncoded } from './statistics/trust.ts'

const loadBloomFilters = /* @__PURE__ */ onDemand('bloom filters', () => import('./statistics/fetch-bloom.ts'))

/** Data pages up to this size cost less to fetch in vain than to ask for by a request of their own. */
const SMALL_CHUNK_BYTES = 32 * 1024

export async function readBloomFilter(source: ChunkSource): Promise<Probe | undefined> {
  const offset = source.chunk.bloomFilterOffset
  return offset ? (await loadBloomFilters()).fetchBloomFilter(source, offset) : undefined
}

/** Fetches a small chunk's data pages along with its dictionary, and leaves them for the reader that follows. */
export function requestIfSmall(source: ChunkSource): void {
  const { chunk, dataStart, end } = source
  if (source.dictionary || source.requests.length > 0 || !isFullyDictionaryEncoded(chunk)) return
  if (end - dataStart > SMALL_CHUNK_BYTES || chunk.columnIndexOffset) return
  source.requestDictionary()
  if (source.dictionary) source.requests = [requestBytes(source.group, dataStart, end)]
}

/** A large dictionary of numbers that is most of its chunk is read only for a lookup: it seldom rules out a range. */
export async function readDictionary(source: ChunkSource, isLookup: boolean): Promise<Probe | undefined> {
  const { chunk, node, start, dataStart, end } = source
  const isLarge = dataStart - start > Math.max(SMALL_CHUNK_BYTES, end - dataStart)
  if (isLarge && !isLookup && node.leaf?.physicalType !== 'BYTE_ARRAY') return undefined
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
