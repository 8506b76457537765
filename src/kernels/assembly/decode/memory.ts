// The allocator. Free blocks are merged with their neighbours and listed by the power of two of their size, so each
// call takes constant time and the same few addresses, which are in the processor's cache, are used again.
import { grow } from './host'

/** Kernels work in whole vectors, and may read and write this far past the end of their data. */
export const PADDING = 128
const HEADER: u32 = 32
const ALIGNMENT: u64 = 64
const SMALLEST_BLOCK: u32 = 256

/** The header of a block. Freeing writes only headers, so a block's content stays readable until the next allocation. */
@unmanaged
class Block {
  size: u32
  /** Size of the block below it; 0 for the lowest. */
  sizeBelow: u32
  isFree: bool
  next: usize
  previous: usize
}

const FREE_LISTS = memory.data(32 * 4, 4)
/** One bit for each list that has a block. */
let occupied: u32 = 0
/** Where the unused rest of the memory begins, and the size of the block below that. */
let top: usize = (__heap_base + 63) & ~63
let topSizeBelow: u32 = 0

let allocated: u32 = 0

/** The size of all blocks in use, with their headers and padding. */
export function allocatedBytes(): f64 {
  return allocated
}

function blockAt(address: usize): Block {
  return changetype<Block>(address)
}

function listOf(size: u32): u32 {
  return 31 - clz(size)
}

function link(address: usize, size: u32): void {
  const block = blockAt(address)
  const list = listOf(size)
  block.size = size
  block.isFree = true
  block.previous = 0
  block.next = load<usize>(FREE_LISTS + (list << 2))
  if (block.next) blockAt(block.next).previous = address
  store<usize>(FREE_LISTS + (list << 2), address)
  occupied |= 1 << list
  blockAt(address + size).sizeBelow = size
}

function unlink(block: Block): void {
  const list = listOf(block.size)
  block.isFree = false
  if (block.next) blockAt(block.next).previous = block.previous
  if (block.previous) blockAt(block.previous).next = block.next
  else store<usize>(FREE_LISTS + (list << 2), block.next)
  if (!load<usize>(FREE_LISTS + (list << 2))) occupied &= ~(1 << list)
}

/** A free block of at least `size` bytes, or 0. Only the first few of its own list are tried. */
function findFree(size: u32): usize {
  const list = listOf(size)
  let address = load<usize>(FREE_LISTS + (list << 2))
  for (let tries = 0; address && tries < 8; tries++) {
    if (blockAt(address).size >= size) return address
    address = blockAt(address).next
  }
  const larger = occupied & ((<u32>~1) << list)
  return larger ? load<usize>(FREE_LISTS + (ctz(larger) << 2)) : 0
}

export function allocate(bytes: u64): usize {
  const wanted = (bytes + HEADER + PADDING + ALIGNMENT - 1) & ~(ALIGNMENT - 1)
  const size = <u32>wanted
  let address: usize = wanted >> 32 ? 0 : findFree(size)
  if (address) {
    const block = blockAt(address)
    unlink(block)
    if (block.size - size >= SMALLEST_BLOCK) {
      link(address + size, block.size - size)
      blockAt(address + size).sizeBelow = size
      block.size = size
    }
  } else {
    if (wanted + top > (<u64>memory.size()) << 16) grow(<f64>(wanted + top))
    address = top
    const block = blockAt(address)
    block.size = size
    block.sizeBelow = topSizeBelow
    block.isFree = false
    top += size
    topSizeBelow = size
  }
  allocated += blockAt(address).size
  return address + HEADER
}

export function allocateZeroed(bytes: usize): usize {
  const address = allocate(bytes)
  memory.fill(address, 0, bytes)
  return address
}

/** Does nothing for the address 0. */
export function free(content: usize): void {
  if (!content) return
  let address = content - HEADER
  let size = blockAt(address).size
  allocated -= size
  const sizeBelow = blockAt(address).sizeBelow
  if (sizeBelow && blockAt(address - sizeBelow).isFree) {
    address -= sizeBelow
    size += sizeBelow
    unlink(blockAt(address))
  }
  if (address + size === top) {
    top = address
    topSizeBelow = blockAt(address).sizeBelow
    return
  }
  const above = blockAt(address + size)
  if (above.isFree) {
    unlink(above)
    size += above.size
  }
  link(address, size)
}

/** A buffer doubles until it would grow by more than this. */
const LARGEST_SLACK: u64 = 1 << 26
/** A guess at a buffer's size comes from the file, and is believed only up to this. */
const LARGEST_GUESS: u64 = 1 << 24

/** A growable block. All zeros is one that holds nothing. */
@unmanaged
export class Buffer {
  address: usize
  capacity: u32

  /**
   * Makes room for `size` bytes and returns their address. If the block moves, its first `kept` bytes move along.
   * `expected` is a guess at the final size, so that a buffer that is filled bit by bit need not move.
   */
  reserve(size: u64, kept: u32 = 0, expected: u64 = 0): usize {
    return size <= this.capacity && this.address ? this.address : this.enlarge(size, kept, expected)
  }

  enlarge(size: u64, kept: u32, expected: u64): usize {
    const slack = kept ? min<u64>(this.capacity, LARGEST_SLACK) : 0
    const capacity = max<u64>(size + slack, min(expected, LARGEST_GUESS))
    if (kept === 0) this.release()
    const address = allocate(capacity)
    if (kept) memory.copy(address, this.address, kept)
    free(this.address)
    this.address = address
    this.capacity = <u32>capacity
    return address
  }

  release(): void {
    free(this.address)
    this.address = 0
    this.capacity = 0
  }
}

export const BUFFER_BYTES = 8

export function bufferAt(address: usize): Buffer {
  return changetype<Buffer>(address)
}
