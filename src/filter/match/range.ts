// Range tests on fixed-width values, by the SIMD kernels.
import type { Scalar } from '../../common/statistics.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { clearTail } from '../bits.ts'
import { type FilterKernels, filterKernels } from './kernels.ts'

// The kernels' memory: values at 0, few enough to stay in the first-level cache, then bounds, then bits.
const INPUT_BYTES = 16_384
const BOUNDS = INPUT_BYTES
const OUTPUT = 2 * INPUT_BYTES
const OUTPUT_BYTES = 2 * INPUT_BYTES

/** Returns a new bitmap of the values from `low` to `high`, both included, and of the NaNs if `nan` is set. */
export function matchRange(
  values: ArrayBufferView,
  width: number,
  low: Scalar,
  high?: Scalar,
  nan = false,
): Uint8Array {
  const { kernels, memory } = filterKernels()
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
  kernels: FilterKernels,
  values: ArrayBufferView,
  width: number,
  low: number | bigint,
  high: number | bigint,
  nan: boolean,
): (count: number, output: number) => void {
  if (typeof low === 'bigint') {
    const span = (high as bigint) - low
    if (width === 8) return (count, output) => kernels.range64(count, output, low, span)
    const limbs = new BigUint64Array(kernels.memory.buffer, BOUNDS, width / 4)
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
