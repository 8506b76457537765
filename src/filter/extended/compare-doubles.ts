import { wasm } from '../../kernels/generated/pair.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { clearTail } from '../bits.ts'

type PairKernel = (left: number, right: number, count: number, output: number) => void

interface PairKernels {
  memory: WebAssembly.Memory
  less: PairKernel
  equal: PairKernel
}

// The kernels' one page of memory: the left values at 0, then the right ones, then the bits.
const CHUNK = 2048
const RIGHT = 8 * CHUNK
const OUTPUT = 16 * CHUNK

let kernels: PairKernels | undefined

/** Returns a new bitmap of the slots where the left value equals the right, or else where it is less. */
export function compareDoubles(left: Float64Array, right: Float64Array, equal: boolean): Uint8Array {
  if (!kernels) {
    kernels = instantiate<PairKernels>(wasm)
    kernels.memory.grow(1)
  }
  const doubles = new Float64Array(kernels.memory.buffer)
  const bits = new Uint8Array(doubles.buffer, OUTPUT, CHUNK / 8)
  const compare = equal ? kernels.equal : kernels.less
  const slots = newBitmap(left.length)
  for (let first = 0; first < left.length; first += CHUNK) {
    const count = Math.min(CHUNK, left.length - first)
    doubles.set(left.subarray(first, first + count))
    doubles.set(right.subarray(first, first + count), CHUNK)
    compare(0, RIGHT, count, OUTPUT)
    slots.set(count === CHUNK ? bits : bits.subarray(0, (count + 7) >>> 3), first / 8)
  }
  clearTail(slots, left.length)
  return slots
}
