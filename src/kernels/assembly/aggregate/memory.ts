// The allocator. Blocks are powers of two, and all of them are freed at once by `reset`.
import { OUT_OF_MEMORY, OVER_LIMIT } from './layout'

/** The host's `fail` throws, so it never returns. */
export declare function fail(fault: i32): void

/** Kernels work in whole vectors, and may read and write this far past the end of a block. */
const PADDING: u32 = 64
const WASM_PAGE: u64 = 1 << 16
/** Growing makes V8 look for garbage, so it is done in large steps. Pages cost nothing until they are touched. */
const GROWTH: u64 = 1 << 23
const MAX_BYTES: u64 = (1 << 32) - GROWTH
/** Odd, with well-mixed bits: 2^64 divided by the golden ratio. */
// biome-ignore lint/correctness/noPrecisionLoss: AssemblyScript reads this as a 64-bit integer
export const MULTIPLIER: u64 = 0x9e3779b97f4a7c15
/** For each power of two, the first of a chain of free blocks. */
const FREE = memory.data(32 * 4)

let top: u64 = 0
/** Memory from here on has never been used, and so is still zero. */
let untouched: u64 = 0
let counted: u64 = 0
let limit: u64 = 0
export let seed: u64 = 0

/** Starts an aggregation whose tables and states may take `maxBytes`. Without the seed, no file can aim for collisions. */
export function reset(maxBytes: f64, random: f64): void {
  top = __heap_base
  counted = 0
  limit = <u64>min(maxBytes, <f64>MAX_BYTES)
  seed = reinterpret<u64>(random) * MULTIPLIER
  memory.fill(FREE, 0, 32 * 4)
}

/** Bytes that are never freed, and do not count toward the limit. */
export function allocate(size: u32): usize {
  const address = (top + 15) & ~15
  top = address + size + PADDING
  const pages = <i32>(((top + GROWTH - 1) & ~(GROWTH - 1)) / WASM_PAGE) - memory.size()
  if (top > MAX_BYTES || (pages > 0 && memory.grow(pages) < 0)) fail(OUT_OF_MEMORY)
  untouched = max(untouched, top)
  return <usize>address
}

export function allocateZeros(size: u32): usize {
  const address = allocate(size)
  memory.fill(address, 0, size)
  return address
}

export function powerOfTwo(size: u64): u64 {
  return (<u64>1) << (64 - clz(max<u64>(size, 16) - 1))
}

/** Counts bytes toward the limit. */
export function spend(bytes: u64): void {
  counted += bytes
  if (counted > limit) fail(OVER_LIMIT)
}

/** What tables may still take to be faster than they need be. However many there are, they leave most of the limit. */
export function spareBytes(): u64 {
  return max<i64>(<i64>(min<u64>(limit >> 2, 1 << 26) - counted), 0)
}

/** A growable array of bytes, which are zero until they are written. */
@unmanaged
export class Block {
  address: usize
  capacity: u32
  /** Whether the block holds input on its way through, which does not count toward the limit. */
  isScratch: bool
}

export function newBlock(isScratch: bool): Block {
  const block = changetype<Block>(allocateZeros(offsetof<Block>()))
  block.isScratch = isScratch
  return block
}

/** Makes room for `size` bytes and returns their address. What the block held moves along. */
export function reserve(block: Block, size: f64): usize {
  if (size <= <f64>block.capacity && block.address) return block.address
  const address = block.address
  const capacity = block.capacity
  resize(block, <u64>size, capacity)
  memory.copy(block.address, address, capacity)
  release(address, capacity)
  return block.address
}

/** Replaces the block by `size` zeros. */
export function clear(block: Block, size: u64): usize {
  release(block.address, block.capacity)
  resize(block, size, 0)
  return block.address
}

/** Frees a block that has counted toward the limit. */
export function dispose(block: Block): void {
  counted -= block.capacity
  release(block.address, block.capacity)
}

/** Points the block at other memory, which is zero from the byte `kept` on. */
function resize(block: Block, size: u64, kept: u32): void {
  const capacity = powerOfTwo(size)
  if (!block.isScratch) spend(capacity - block.capacity)
  if (capacity > (<u64>1) << 31) fail(OUT_OF_MEMORY)
  const chain = FREE + <usize>ctz(capacity) * 4
  const used = untouched
  let address = load<usize>(chain)
  if (address) store<usize>(chain, load<usize>(address))
  else address = allocate(<u32>capacity)
  if (address < used) memory.fill(address + kept, 0, <usize>capacity - kept)
  block.address = address
  block.capacity = <u32>capacity
}

function release(address: usize, capacity: u32): void {
  if (!address) return
  const chain = FREE + <usize>ctz(capacity) * 4
  store<usize>(address, load<usize>(chain))
  store<usize>(chain, address)
}
