import type { Heap } from '../kernels/heap.ts'
import type { Address } from '../kernels/kernels.ts'

export interface Codec {
  /** Fills `output` exactly or throws CORRUPT. It stops there, however much the input would inflate to. */
  decompress(input: Uint8Array, output: Uint8Array): void
  /** The same between two blocks of a heap, for a codec that can work there. The target's padding may be overwritten. */
  decompressInHeap?(heap: Heap, source: Address, length: number, target: Address, size: number): void
}
