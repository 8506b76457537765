import { untilAborted } from '../abort.ts'
import type { FillRange } from '../http/kept-file.ts'

/** Half the memory of a Cloudflare Worker. */
const MAX_KEPT_BYTES = 64 * 2 ** 20
/** Opening fetches one block, which should hold the footer. */
const MIN_BLOCK_BYTES = 64 * 1024

interface Block {
  readonly bytes: Promise<Uint8Array>
  readonly length: number
  /** The signal of the read that asked for the block. */
  readonly signal: AbortSignal | undefined
}

/** Fetches a dataset's files in whole blocks and keeps the latest, so that many ranges cost one request. */
export class BlockCache {
  readonly blockBytes: number
  /** By file and position, least recently used first. */
  readonly #blocks = new Map<string, Block>()
  #keptBytes = 0
  #files = 0

  constructor(blockBytes: number) {
    this.blockBytes = Math.max(blockBytes, MIN_BLOCK_BYTES)
  }

  /** Wraps one file's `fill`. Blocks are counted from the file's end, so the last is the one that opening fetched. */
  inBlocks(byteLength: number, fill: FillRange): FillRange {
    const file = this.#files++
    const { blockBytes } = this
    return async (bytes, offset, signal) => {
      const copyBlock = async (end: number): Promise<void> => {
        const start = Math.max(0, end - blockBytes)
        const block = await this.#read(`${file} ${start}`, start, end - start, fill, signal)
        const from = Math.max(start, offset)
        bytes.set(block.subarray(from - start, offset + bytes.length - start), from - offset)
      }
      const copies: Promise<void>[] = []
      const lastEnd = byteLength - Math.floor((byteLength - offset - bytes.length) / blockBytes) * blockBytes
      for (let end = lastEnd; end > offset; end -= blockBytes) copies.push(copyBlock(end))
      await Promise.all(copies)
    }
  }

  async #read(key: string, start: number, length: number, fill: FillRange, signal?: AbortSignal): Promise<Uint8Array> {
    for (;;) {
      let block = this.#blocks.get(key)
      if (!block) {
        const bytes = new Uint8Array(length)
        block = { bytes: fill(bytes, start, signal).then(() => bytes), length, signal }
      }
      this.#drop(key)
      for (const oldest of this.#blocks.keys()) {
        if (this.#keptBytes + length <= MAX_KEPT_BYTES) break
        this.#drop(oldest)
      }
      this.#blocks.set(key, block)
      this.#keptBytes += length
      try {
        return await untilAborted(block.bytes, signal)
      } catch (error) {
        const isOwn = block.signal === signal
        if (this.#blocks.get(key) === block && (isOwn || !signal?.aborted)) this.#drop(key)
        signal?.throwIfAborted()
        // Another run's cancellation is no reason for this read to fail.
        if (!block.signal?.aborted) throw error
      }
    }
  }

  #drop(key: string): void {
    this.#keptBytes -= this.#blocks.get(key)?.length ?? 0
    this.#blocks.delete(key)
  }
}
