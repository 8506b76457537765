// LIKE and ILIKE, by a kernel that searches the bytes of many values at once.
import { ParquetError } from '../../common/errors.ts'
import { wasm } from '../../kernels/generated/pattern.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { PatternCondition } from '../condition.ts'
import { encodeText } from '../domain.ts'
import { bytesOf } from '../match/bytes.ts'

interface PatternKernels {
  memory: WebAssembly.Memory
  lowerRows(offsets: number, count: number, shift: number, target: number): number
  matchRows(
    offsets: number,
    count: number,
    shift: number,
    pieces: number,
    last: number,
    anchor: number,
    output: number,
  ): number
}

/** A pattern as the kernel reads it from PATTERN: the address of each piece and of their end, then their bytes. */
interface CompiledPattern {
  readonly image: Uint8Array
  readonly last: number
  /** The longest piece that is neither first nor last, or 0. */
  readonly anchor: number
}

/** The values of one call are few enough to stay in the processor's cache from the copy to the search. */
const CHUNK_ROWS = 2048
const CHUNK_BYTES = 2 ** 15
// The kernel's memory: its table of lower cases, offsets, the rows that match, the pattern, then the values.
const OFFSETS = 2 ** 19
const MATCHES = OFFSETS + 4 * (CHUNK_ROWS + 1)
const PATTERN = MATCHES + 4 * CHUNK_ROWS
/** The kernel reads and writes whole vectors, so up to this far past the end of the values. */
const PADDING = 32
/** A memory that one long value has made larger than this is given up, since it cannot shrink. */
const KEPT_BYTES = 2 ** 24

const compiled = new WeakMap<PatternCondition, CompiledPattern>()
let kernels: PatternKernels | undefined
let bytes: Uint8Array
let words: Int32Array

/** Returns the slots whose value matches. The bits of null slots mean nothing. */
export function matchPattern(pattern: PatternCondition, vector: Vector): Uint8Array {
  const { offsets, data } = bytesOf(vector)
  return matchValues(pattern, offsets, data, vector.length)
}

export function matchesPattern(pattern: PatternCondition, value: Uint8Array): boolean {
  return matchValues(pattern, Int32Array.of(0, value.length), value, 1)[0] === 1
}

function matchValues(pattern: PatternCondition, offsets: Int32Array, data: Uint8Array, length: number): Uint8Array {
  const { image, last, anchor } = compiled.get(pattern) ?? compile(pattern)
  const values = PATTERN + image.length
  const slots = newBitmap(length)
  for (let first = 0, count = 0; first < length; first += count) {
    const start = offsets[first]
    count = Math.min(CHUNK_ROWS, length - first)
    while (count > 1 && offsets[first + count] - start > CHUNK_BYTES) count >>>= 1
    const size = offsets[first + count] - start
    const lowered = values + size + PADDING
    // In UTF-8, a lower case takes at most half as many bytes again.
    const { lowerRows, matchRows } = kernelsWith(lowered + (pattern.ignoreCase ? 1.5 * size + PADDING : 0))
    if (first === 0) bytes.set(image, PATTERN)
    words.set(offsets.subarray(first, first + count + 1), OFFSETS / 4)
    bytes.set(data.subarray(start, start + size), values)
    const shift = pattern.ignoreCase ? lowerRows(OFFSETS, count, values - start, lowered) : values - start
    const found = matchRows(OFFSETS, count, shift, PATTERN, last, anchor, MATCHES)
    for (let i = 0; i < found; i++) setBit(slots, first + words[MATCHES / 4 + i])
  }
  if (kernels && bytes.length > KEPT_BYTES) {
    kernels = undefined
    bytes = new Uint8Array()
    words = new Int32Array()
  }
  return slots
}

function kernelsWith(size: number): PatternKernels {
  if (kernels && size <= bytes.length) return kernels
  kernels ??= instantiate<PatternKernels>(wasm, { index: { lowerCaseBytes } })
  const { memory } = kernels
  try {
    memory.grow(Math.ceil((size - memory.buffer.byteLength) / 2 ** 16))
  } catch (cause) {
    throw new ParquetError('LIMIT', 'There is not enough memory to search so long a value', {}, { cause })
  } finally {
    bytes = new Uint8Array(memory.buffer)
    words = new Int32Array(memory.buffer)
  }
  return kernels
}

function compile(pattern: PatternCondition): CompiledPattern {
  const pieces = pattern.pieces
    .filter((piece, i, all) => piece || i === 0 || i === all.length - 1)
    .map(piece => encodeText(pattern.ignoreCase ? Array.from(piece, lowerCase).join('') : piece))
  const last = pieces.length - 1
  let at = 4 * (last + 2)
  const image = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, at))
  const addresses = new Int32Array(image.buffer, 0, last + 2).fill(PATTERN + image.length)
  let anchor = 0
  for (const [i, piece] of pieces.entries()) {
    addresses[i] = PATTERN + at
    image.set(piece, at)
    at += piece.length
    if (i < last && (anchor === 0 || piece.length > pieces[anchor].length)) anchor = i
  }
  const result = { image, last, anchor }
  compiled.set(pattern, result)
  return result
}

/** Unicode's simple lower case of one character, which is one character and does not depend on its neighbours. */
function lowerCase(character: string): string {
  return [...character.toLowerCase()][0]
}

/** The UTF-8 of a code point's lower case, first byte lowest; or 1 if it is its own. */
function lowerCaseBytes(code: number): number {
  const character = String.fromCodePoint(code)
  const lower = lowerCase(character)
  return lower === character ? 1 : encodeText(lower).reduceRight((packed, byte) => (packed << 8) | byte, 0)
}
