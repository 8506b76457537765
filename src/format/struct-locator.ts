import { currentHeap, type Heap } from '../kernels/heap.ts'
import type { ThriftReader } from './thrift.ts'

/** Below this many bytes, stepping over structs in JavaScript takes less time than copying them to a kernel. */
const KERNEL_FROM_BYTES = 1024

/**
 * Finds where the structs of lists begin, without parsing them. Opening a wide file is almost all this, so a kernel
 * does it: unlike JavaScript, that is fast from its first call.
 */
export class StructLocator {
  readonly #reader: ThriftReader
  #heap: Heap | undefined
  /** Where the reader's bytes are in the heap. */
  readonly #address: number = 0

  constructor(reader: ThriftReader) {
    this.#reader = reader
    try {
      this.#heap = reader.bytes.length - reader.at < KERNEL_FROM_BYTES ? undefined : currentHeap()
      this.#address = this.#heap?.load(reader.bytes) ?? 0
    } catch {
      // Where WebAssembly cannot run, JavaScript locates the structs, so metadata can still be read. Reading a column
      // reports the cause.
      this.#heap = undefined
    }
  }

  /** Skips the list of structs at the reader's cursor, adding the position of each to `starts`. Returns their number. */
  locate(starts: number[]): number | undefined {
    const reader = this.#reader
    const length = reader.listLength()
    if (!length) return length
    if (!reader.isStruct()) reader.fail('has a list of the wrong type')
    if (this.#heap && this.#locateInKernel(this.#heap, length, starts)) return length
    const { type } = reader
    for (let i = 0; i < length; i++) {
      starts.push(reader.at)
      reader.type = type
      reader.skip()
    }
    return length
  }

  /** Gives back the kernel's copy of the bytes. Any later list is located in JavaScript. */
  close(): void {
    this.#heap?.kernels.free(this.#address)
    this.#heap = undefined
  }

  /** Locates `length` structs with the kernel. Returns false, and changes nothing, if one is damaged or unusual. */
  #locateInKernel(heap: Heap, length: number, starts: number[]): boolean {
    const reader = this.#reader
    const base = this.#address
    const addresses = heap.allocate(4 * length + 4)
    const isUsual = heap.kernels.locateStructs(base + reader.at, base + reader.bytes.length, length, addresses)
    heap.kernels.free(addresses)
    if (!isUsual) return false
    const found = new Uint32Array(heap.buffer, addresses, length + 1)
    for (let i = 0; i < length; i++) starts.push(found[i] - base)
    reader.at = found[length] - base
    return true
  }
}
