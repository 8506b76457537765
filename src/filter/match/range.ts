// Range tests on fixed-width values, by the SIMD kernels.
import type { Scalar } from '../../common/statistics.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { clearTail } from '../bits.ts'
import { extension } from '../extension.ts'
import { type FilterKernels, filterKernels } from './kernels.ts'

// A kernel's memory: values at 0, few enough to stay in the processor's cache, then room for bounds, then bits.
export const INPUT_BYTES = 32_768
const OUTPUT = INPUT_BYTES + 1024

/** Tests `count` values at address 0, and writes their bits to `output`. */
type RangeTest = (count: number, output: number) => void

/** Returns a new bitmap of the values from `low` to `high`, both included, and of the NaNs if `nan` is set. */
export function matchRange(
  values: ArrayBufferView,
  width: number,
  low: Scalar,
  high?: Scalar,
  nan = false,
): Uint8Array {
  if (width !== 4 && width !== 8) return extension.matchOtherWidth(values, width, low, high as Scalar)
  const { kernels, memory } = filterKernels()
  const test = chooseKernel(kernels, values, low as number | bigint, high as number | bigint, nan)
  return testInChunks(values, width, memory, test)
}

/** Returns a new bitmap of the values that pass. `memory` is that of the test's kernel. */
export function testInChunks(values: ArrayBufferView, width: number, memory: Uint8Array, test: RangeTest): Uint8Array {
  const { buffer, byteOffset, byteLength } = values
  const length = byteLength / width
  const slots = newBitmap(length)
  const perCall = INPUT_BYTES / width
  for (let first = 0; first < length; first += perCall) {
    const count = Math.min(perCall, length - first)
    memory.set(new Uint8Array(buffer, byteOffset + first * width, count * width))
    test(count, OUTPUT)
    slots.set(memory.subarray(OUTPUT, OUTPUT + ((count + 7) >>> 3)), first / 8)
  }
  clearTail(slots, length)
  return slots
}

function chooseKernel(
  kernels: FilterKernels,
  values: ArrayBufferView,
  low: number | bigint,
  high: number | bigint,
  nan: boolean,
): RangeTest {
  if (typeof low === 'bigint') return (count, output) => kernels.range64(count, output, low, (high as bigint) - low)
  const to = high as number
  const dropNan = nan ? 0 : -1
  if (values instanceof Float64Array) return (count, output) => kernels.rangeFloat64(count, output, low, to, dropNan)
  if (values instanceof Float32Array) {
    const first = float32Above(low)
    const last = -float32Above(-to)
    return (count, output) => kernels.rangeFloat32(count, output, first, last, dropNan)
  }
  return (count, output) => kernels.range32(count, output, low | 0, (to - low) | 0)
}

/** The least float32 that is not below `value`. */
function float32Above(value: number): number {
  const nearest = Math.fround(value)
  if (nearest >= value) return nearest
  const float = Float32Array.of(nearest)
  new Int32Array(float.buffer)[0] += value > 0 ? 1 : -1
  return float[0]
}
