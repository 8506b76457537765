// Range tests on fixed-width values, by the SIMD kernels.
import type { Scalar } from '../../common/statistics.ts'
import { wasm } from '../../kernels/generated/filter.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { clearTail } from '../bits.ts'

type IntegerKernel<Bound> = (count: number, output: number, low: Bound, span: Bound) => void
type FloatKernel = (count: number, output: number, low: number, high: number, dropNan: number) => void

interface RangeKernels {
  memory: WebAssembly.Memory
  range8: IntegerKernel<number>
  range16: IntegerKernel<number>
  range32: IntegerKernel<number>
  range64: IntegerKernel<bigint>
  range128(count: number, output: number, bounds: number): void
  rangeWide(count: number, output: number, width: number, bounds: number): void
  rangeFloat32: FloatKernel
  rangeFloat64: FloatKernel
}

// The kernels' one page of memory: values at 0, few enough to stay in the first-level cache, then bounds, then bits.
const INPUT_BYTES = 16_384
const BOUNDS = INPUT_BYTES
const OUTPUT = 2 * INPUT_BYTES
const OUTPUT_BYTES = 2 * INPUT_BYTES

let kernels: RangeKernels | undefined
let memory: Uint8Array

/** Returns a new bitmap of the values from `low` to `high`, both included, and of the NaNs if `nan` is set. */
export function matchRange(
  values: ArrayBufferView,
  width: number,
  low: Scalar,
  high?: Scalar,
  nan = false,
): Uint8Array {
  if (!kernels) {
    kernels = instantiate<RangeKernels>(wasm)
    kernels.memory.grow(1)
    memory = new Uint8Array(kernels.memory.buffer)
  }
  const run = chooseKernel(kernels, values, width, low as number | bigint, high as number | bigint, nan)
  const { buffer, byteOffset, byteLength } = values
  const length = byteLength / width
  const slots = newBitmap(length)
  const perCall = INPUT_BYTES / width
  for (let first = 0; first < length; first += OUTPUT_BYTES * 8) {
    const end = Math.min(length, first + OUTPUT_BYTES * 8)
    for (let slot = first; slot < end; slot += perCall) {
      const count = Math.min(perCall, end - slot)
      memory.set(new Uint8Array(buffer, byteOffset + slot * width, count * width))
      run(count, OUTPUT + (slot - first) / 8)
    }
    slots.set(memory.subarray(OUTPUT, OUTPUT + Math.ceil((end - first) / 8)), first / 8)
  }
  clearTail(slots, length)
  return slots
}

function chooseKernel(
  kernels: RangeKernels,
  values: ArrayBufferView,
  width: number,
  low: number | bigint,
  high: number | bigint,
  nan: boolean,
): (count: number, output: number) => void {
  if (typeof low === 'bigint') {
    const span = (high as bigint) - low
    if (width === 8) return (count, output) => kernels.range64(count, output, low, span)
    const limbs = new BigUint64Array(memory.buffer, BOUNDS, width / 4)
    for (let limb = 0; limb < width / 8; limb++) {
      limbs[limb] = low >> BigInt(64 * limb)
      limbs[limb + width / 8] = span >> BigInt(64 * limb)
    }
    if (width === 16) return (count, output) => kernels.range128(count, output, BOUNDS)
    return (count, output) => kernels.rangeWide(count, output, width, BOUNDS)
  }
  const to = high as number
  const dropNan = nan ? 0 : -1
  if (values instanceof Float64Array) return (count, output) => kernels.rangeFloat64(count, output, low, to, dropNan)
  if (values instanceof Float32Array) {
    const first = float32Above(low)
    const last = -float32Above(-to)
    return (count, output) => kernels.rangeFloat32(count, output, first, last, dropNan)
  }
  const kernel = width === 4 ? kernels.range32 : width === 2 ? kernels.range16 : kernels.range8
  return (count, output) => kernel(count, output, low | 0, (to - low) | 0)
}

/** The least float32 that is not below `value`. */
function float32Above(value: number): number {
  const nearest = Math.fround(value)
  if (nearest >= value) return nearest
  const float = Float32Array.of(nearest)
  new Int32Array(float.buffer)[0] += value > 0 ? 1 : -1
  return float[0]
}
