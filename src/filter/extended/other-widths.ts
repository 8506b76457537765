// Range tests on numbers of other widths than 4 and 8 bytes, by kernels of their own.
import type { Scalar } from '../../common/statistics.ts'
import { wasm } from '../../kernels/generated/other-widths.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { float16FromBits } from '../../vectors/values/scalars.ts'
import { INPUT_BYTES, testInChunks } from '../match/range.ts'

interface OtherWidthKernels {
  memory: WebAssembly.Memory
  range8(count: number, output: number, low: number, span: number): void
  range16(count: number, output: number, low: number, span: number): void
  range128(count: number, output: number, bounds: number): void
  rangeWide(count: number, output: number, width: number, bounds: number): void
}

const BOUNDS = INPUT_BYTES

let kernels: OtherWidthKernels | undefined

/** Returns a new bitmap of the integers, or unscaled decimals, from `low` to `high`, both included. */
export function matchOtherWidth(values: ArrayBufferView, width: number, low: Scalar, high: Scalar): Uint8Array {
  if (!kernels) {
    kernels = instantiate<OtherWidthKernels>(wasm)
    kernels.memory.grow(1)
  }
  const { range8, range16, range128, rangeWide } = kernels
  const memory = new Uint8Array(kernels.memory.buffer)
  if (typeof low === 'number') {
    const kernel = width === 1 ? range8 : range16
    return testInChunks(values, width, memory, (count, output) => kernel(count, output, low, (high as number) - low))
  }
  const limbs = new BigUint64Array(memory.buffer, BOUNDS, width / 4)
  for (let limb = 0; limb < width / 8; limb++) {
    limbs[limb] = (low as bigint) >> BigInt(64 * limb)
    limbs[limb + width / 8] = ((high as bigint) - (low as bigint)) >> BigInt(64 * limb)
  }
  return testInChunks(values, width, memory, (count, output) =>
    width === 16 ? range128(count, output, BOUNDS) : rangeWide(count, output, width, BOUNDS),
  )
}

export function widenHalves(halves: Uint16Array): Float32Array {
  const floats = new Float32Array(halves.length)
  for (let i = 0; i < halves.length; i++) floats[i] = float16FromBits(halves[i])
  return floats
}
