// The codecs that are our own kernels. They write straight into the memory where the page is decoded.
import { damagedBlock } from '../kernels/fault.ts'
import { currentHeap } from '../kernels/heap.ts'
import type { Codec } from './codec.ts'
import type { Inflate } from './lz4.ts'

export const inflateSnappy: Inflate = (heap, source, end, target, size) =>
  heap.kernels.decompressSnappy(source, end, target, size, true) !== 0

export function kernelCodec(name: string, inflate: Inflate): Codec {
  const decompressInHeap: Codec['decompressInHeap'] = (heap, source, length, target, size) => {
    if (!inflate(heap, source, source + length, target, size)) throw damagedBlock(name, size)
  }
  return {
    decompressInHeap,
    decompress(input, output) {
      const heap = currentHeap()
      const source = heap.load(input)
      const target = heap.allocate(output.length)
      try {
        decompressInHeap(heap, source, input.length, target, output.length)
        output.set(heap.bytes.subarray(target, target + output.length))
      } finally {
        heap.kernels.free(target)
        heap.kernels.free(source)
      }
    },
  }
}
