import { wasm } from '../../kernels/generated/pair.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { clearTail } from '../bits.ts'

type PairKernel = (left: number, right: number, count: number, output: number, equal: boolean) => void

interface PairKernels {
  memory: WebAssembly.Memory
  compare32: PairKernel
  compare64: PairKernel
  compareDoubles: PairKernel
}

export type Comparable = Int32Array | BigInt64Array | Float64Array

// The kernels' three pages of memory: the left values at 0, then the right ones, then the bits.
const INPUT_BYTES = 65_536
const OUTPUT = 2 * INPUT_BYTES

let kernels: PairKernels | undefined

/** Returns a new bitmap of the slots where the left value equals the right, or else where it is less. */
export function compareArrays<Values extends Comparable>(left: Values, right: Values, equal: boolean): Uint8Array {
  if (!kernels) {
    kernels = instantiate<PairKernels>(wasm)
    kernels.memory.grow(3)
  }
  const { length, BYTES_PER_ELEMENT: width } = left
  const compare =
    left instanceof Float64Array ? kernels.compareDoubles : width === 8 ? kernels.compare64 : kernels.compare32
  const memory = new Uint8Array(kernels.memory.buffer)
  const perCall = INPUT_BYTES / width
  const bits = memory.subarray(OUTPUT, OUTPUT + perCall / 8)
  const slots = newBitmap(length)
  for (let first = 0; first < length; first += perCall) {
    const count = Math.min(perCall, length - first)
    memory.set(new Uint8Array(left.buffer, left.byteOffset + first * width, count * width))
    memory.set(new Uint8Array(right.buffer, right.byteOffset + first * width, count * width), INPUT_BYTES)
    compare(0, INPUT_BYTES, count, OUTPUT, equal)
    slots.set(count === perCall ? bits : bits.subarray(0, (count + 7) >>> 3), first / 8)
  }
  clearTail(slots, length)
  return slots
}
