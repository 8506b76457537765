// The one instance of src/kernels/assembly/filter. Nothing stays in its memory from one use to the next.
import { wasm } from '../../kernels/generated/filter.ts'
import { instantiate } from '../../kernels/instantiate.ts'

type IntegerKernel<Bound> = (count: number, output: number, low: Bound, span: Bound) => void
type FloatKernel = (count: number, output: number, low: number, high: number, dropNan: number) => void

export interface FilterKernels {
  memory: WebAssembly.Memory
  range32: IntegerKernel<number>
  range64: IntegerKernel<bigint>
  rangeFloat32: FloatKernel
  rangeFloat64: FloatKernel
  orderBytes(
    count: number,
    output: number,
    shift: number,
    literal: number,
    size: number,
    longest: number,
    orders: number,
  ): void
}

let instance: { kernels: FilterKernels; memory: Uint8Array } | undefined

/** The kernels, and their 128 KiB of memory. */
export function filterKernels(): { kernels: FilterKernels; memory: Uint8Array } {
  if (!instance) {
    const kernels = instantiate<FilterKernels>(wasm)
    kernels.memory.grow(2)
    instance = { kernels, memory: new Uint8Array(kernels.memory.buffer) }
  }
  return instance
}
