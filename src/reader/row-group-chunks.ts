import { type ErrorLocation, locate } from '../common/errors.ts'
import { CODECS, memberNumber } from '../common/parquet-enums.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import type { FileDecryptor } from '../crypto/file-decryptor.ts'
import type { ColumnChunk, RowGroup } from '../format/metadata.ts'
import type { WriterQuirks } from '../format/writer-quirks.ts'
import * as layout from '../kernels/assembly/decode/layout.ts'
import { currentHeap } from '../kernels/heap.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import type { ReadPlan } from './read-plan.ts'

/**
 * The metadata of a row group's column chunks, in two forms. A plain local read takes only `records`, which a kernel
 * fills without making an object for any chunk. `chunkOf` parses all that a chunk has, for pruning, remote reads and
 * unusual chunks.
 */
export class RowGroupChunks {
  readonly numRows: number
  readonly location: ErrorLocation
  /** By leaf index, why a chunk's page index was found false. Every later run then reads without it too. */
  indexFaults: Map<number, string> | undefined
  readonly #group: RowGroup
  readonly #quirks: WriterQuirks
  readonly #decryptor: FileDecryptor | undefined
  #last: { leaves: ReadPlan['leaves']; records: Float64Array } | undefined

  constructor(group: RowGroup, location: ErrorLocation, quirks: WriterQuirks, decryptor: FileDecryptor | undefined) {
    this.numRows = group.numRows
    this.location = location
    this.#group = group
    this.#quirks = quirks
    this.#decryptor = decryptor
  }

  get isEncrypted(): boolean {
    return this.#decryptor !== undefined
  }

  /** With its metadata decrypted, once the column has been unlocked. */
  chunkOf(leaf: ParquetType): ColumnChunk {
    const chunk = this.#storedChunkOf(leaf)
    return this.#decryptor?.unlocked(chunk)?.chunk ?? chunk
  }

  decryptorOf(leaf: ParquetType): ColumnDecryptor | undefined {
    return this.#decryptor?.unlocked(this.#storedChunkOf(leaf))?.decryptor
  }

  isLocked(leaf: ParquetType): boolean {
    return Boolean(this.#decryptor && this.#storedChunkOf(leaf).crypto && !this.decryptorOf(leaf))
  }

  /** A chunk record of assembly/decode/layout.ts for each leaf of the plan. */
  records(plan: ReadPlan): Float64Array {
    const { leaves } = plan
    if (this.#last?.leaves === leaves) return this.#last.records
    const records = this.#describeInKernel(leaves)
    const needsAll = this.#decryptor !== undefined || this.#quirks.deltaPrefixSpansPages
    for (let i = 0; i < leaves.length; i++) {
      const at = i * layout.CHUNK_SIZE
      const type = plan.records[i * layout.LEAF_SIZE + layout.LEAF_PHYSICAL_TYPE]
      if (needsAll || type < 0 || records[at + layout.CHUNK_PHYSICAL_TYPE] !== type)
        this.#describe(leaves[i], records, at)
    }
    // A column that is unlocked later gets other metadata.
    if (!this.#decryptor) this.#last = { leaves, records }
    return records
  }

  /** Bytes that reading the plan's leaves fetches, and a guess at how many they take once decoded. */
  size(plan: ReadPlan): { stored: number; decoded: number } {
    const records = this.records(plan)
    let stored = 0
    let decoded = 0
    for (let at = 0, leaf = 0; at < records.length; at += layout.CHUNK_SIZE, leaf += layout.LEAF_SIZE) {
      const values = records[at + layout.CHUNK_VALUES]
      const conversion = plan.records[leaf + layout.LEAF_CONVERSION]
      const width = conversion === layout.AS_BITMAP ? 0 : plan.records[leaf + layout.LEAF_WIDTH]
      stored += records[at + layout.CHUNK_STORED_BYTES]
      if (plan.records[leaf + layout.LEAF_REPETITION] > 0) decoded += 4 * this.numRows
      decoded +=
        conversion === layout.AS_BYTES ? 4 * values + records[at + layout.CHUNK_VALUE_BYTES] : values * (width + 0.125)
    }
    return { stored, decoded }
  }

  /** Neighbouring leaves take one copy and one call. The metadata of the others is not touched. */
  #describeInKernel(leaves: readonly ParquetType[]): Float64Array {
    const heap = currentHeap()
    const { kernels } = heap
    const target = heap.allocate(leaves.length * layout.CHUNK_SIZE * 8)
    for (let first = 0, end = 1; first < leaves.length; first = end++) {
      const { index } = leaves[first].leaf as LeafColumn
      while (end < leaves.length && (leaves[end].leaf as LeafColumn).index === index + end - first) end++
      const stored = this.#group.storedColumns(index, end - first)
      const start = heap.load(stored)
      kernels.describeChunks(start, start + stored.length, end - first, target + first * layout.CHUNK_SIZE * 8)
      kernels.free(start)
    }
    kernels.free(target)
    return new Float64Array(heap.buffer, target, leaves.length * layout.CHUNK_SIZE).slice()
  }

  #describe(leaf: ParquetType, records: Float64Array, at: number): void {
    const chunk = this.chunkOf(leaf)
    const isChained = this.#quirks.deltaPrefixSpansPages && chunk.encodings.includes('DELTA_BYTE_ARRAY')
    records[at + layout.CHUNK_PHYSICAL_TYPE] = -1
    records[at + layout.CHUNK_CODEC] = memberNumber(CODECS, chunk.codec)
    records[at + layout.CHUNK_VALUES] = chunk.numValues
    records[at + layout.CHUNK_START] = chunkStart(chunk)
    records[at + layout.CHUNK_STORED_BYTES] = chunk.totalCompressedSize
    records[at + layout.CHUNK_INFLATED_BYTES] = chunk.totalUncompressedSize
    records[at + layout.CHUNK_VALUE_BYTES] = chunk.sizeStatistics?.unencodedBytes ?? chunk.totalUncompressedSize
    records[at + layout.CHUNK_FLAGS] =
      (chunk.crypto ? layout.IS_ENCRYPTED : 0) |
      (isChained ? layout.IS_CHAINED : 0) |
      (chunk.offsetIndexOffset ? layout.HAS_OFFSET_INDEX : 0)
  }

  #storedChunkOf(node: ParquetType): ColumnChunk {
    try {
      return this.#group.column((node.leaf as LeafColumn).index)
    } catch (error) {
      throw locate(error, { ...this.location, path: node.path })
    }
  }
}

/** Where a chunk's first page is. Some writers give a dictionary's position that lies after the data. */
export function chunkStart({ dataPageOffset, dictionaryPageOffset = dataPageOffset }: ColumnChunk): number {
  return Math.min(dictionaryPageOffset, dataPageOffset)
}
