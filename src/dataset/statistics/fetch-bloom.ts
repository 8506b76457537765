import type { Probe } from '../../filter/judge.ts'
import type { ChunkSource } from '../../reader/chunk-source.ts'
import { bloomProbe, isProbeable, parseBloomHeader } from './bloom.ts'

/** More than any header takes. Older files do not give the filter's length, so its header is read first. */
const BLOOM_HEADER_BYTES = 64

/** Reads the chunk's bloom filter, which starts at `offset`. Undefined if it is damaged, or of no use for the type. */
export async function fetchBloomFilter(source: ChunkSource, offset: number): Promise<Probe | undefined> {
  const { bloomFilterLength } = source.chunk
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
