// Bitmap algebra in place. Targets have no bits set past their length, and keep it so.

const NO_WORDS = new Int32Array(0)

/** Views the first `bytes` bytes as whole 32-bit words. Empty if the bitmap is unaligned, or too short to gain. */
function wordsOf(bitmap: Uint8Array, bytes: number): Int32Array {
  return bytes < 128 || bitmap.byteOffset & 3 ? NO_WORDS : new Int32Array(bitmap.buffer, bitmap.byteOffset, bytes >>> 2)
}

export function andInto(target: Uint8Array, other: Uint8Array): void {
  const from = wordsOf(other, target.length)
  const to = wordsOf(target, from.byteLength)
  for (let i = 0; i < to.length; i++) to[i] &= from[i]
  for (let i = to.byteLength; i < target.length; i++) target[i] &= other[i]
}

export function orInto(target: Uint8Array, other: Uint8Array): void {
  const from = wordsOf(other, target.length)
  const to = wordsOf(target, from.byteLength)
  for (let i = 0; i < to.length; i++) to[i] |= from[i]
  for (let i = to.byteLength; i < target.length; i++) target[i] |= other[i]
}

export function invert(target: Uint8Array, length: number): void {
  const words = wordsOf(target, target.length)
  for (let i = 0; i < words.length; i++) words[i] = ~words[i]
  for (let i = words.byteLength; i < target.length; i++) target[i] = ~target[i]
  clearTail(target, length)
}

export function clearTail(target: Uint8Array, length: number): void {
  if (length & 7) target[length >>> 3] &= (1 << (length & 7)) - 1
}

export function isEmpty(bitmap: Uint8Array): boolean {
  for (let i = 0; i < bitmap.length; i++) if (bitmap[i] !== 0) return false
  return true
}
