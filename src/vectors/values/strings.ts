import { corrupt, ParquetError } from '../../common/errors.ts'

/** The most bytes of several strings that are decoded in one call. A substring may keep all of those alive. */
const RUN_BYTES = 4096
/** ASCII decodes many times faster than other text. A stretch of it this long is worth a call of its own. */
const ASCII_STRETCH = 128

/** The strict decoder, then the lenient one. */
const decoders: TextDecoder[] = []

/** Decodes UTF-8, and keeps a leading U+FEFF. Invalid bytes are an error, or with `lenient` become U+FFFD. */
export function decodeUtf8(data: Uint8Array, start: number, end: number, lenient = false): string {
  decoders[+lenient] ??= new TextDecoder('utf-8', { fatal: !lenient, ignoreBOM: true })
  const { buffer } = data
  const bytes = new Uint8Array(buffer, data.byteOffset + start, end - start)
  try {
    // Browsers do not decode from shared memory.
    return decoders[+lenient].decode(buffer instanceof ArrayBuffer ? bytes : bytes.slice())
  } catch (cause) {
    if ((cause as Error).name === 'TypeError') throw invalidUtf8()
    throw new ParquetError('LIMIT', `A string of ${bytes.length} bytes is too long for JavaScript`, {}, { cause })
  }
}

function invalidUtf8(): ParquetError {
  return corrupt('A string is not valid UTF-8; the value option lenient: true reads its bad bytes as U+FFFD')
}

/** Decodes slots [start, end). A run of slots is decoded in one call, and then split into substrings. */
export function decodeStrings(
  offsets: Int32Array,
  data: Uint8Array,
  start: number,
  end: number,
  lenient = false,
): unknown[] {
  if (end - start === 1) return [decodeUtf8(data, offsets[start], offsets[end], lenient)]
  const strings = new Array<unknown>(end - start)
  const view = new DataView(data.buffer, data.byteOffset, data.length)
  const last = offsets[end]
  let nonAscii = findNonAscii(view, offsets[start], last)
  for (let slot = start; slot < end; ) {
    const base = offsets[slot]
    let runEnd = slot + 1
    if (nonAscii >= offsets[runEnd]) {
      const limit = Math.min(nonAscii, base + RUN_BYTES)
      while (runEnd < end && offsets[runEnd + 1] <= limit) runEnd++
      const run = decodeUtf8(data, base, offsets[runEnd])
      for (; slot < runEnd; slot++)
        strings[slot - start] = run.substring(offsets[slot] - base, offsets[slot + 1] - base)
      continue
    }
    // A run of other text goes on while more of it follows closely. Bad bytes would move its bounds, if replaced.
    for (let next = runEnd; ; runEnd = ++next) {
      nonAscii = findNonAscii(view, offsets[runEnd], last)
      if (lenient || nonAscii >= Math.min(last, offsets[runEnd] + ASCII_STRETCH)) break
      while (offsets[next + 1] <= nonAscii) next++
      if (offsets[next + 1] - base > RUN_BYTES || offsets[next + 1] - offsets[next] > ASCII_STRETCH) break
    }
    const run = decodeUtf8(data, base, offsets[runEnd], lenient)
    for (let from = 0; slot < runEnd; slot++) {
      const to = slot + 1 < runEnd ? from + utf16Length(data, offsets[slot], offsets[slot + 1]) : run.length
      strings[slot - start] = run.substring(from, to)
      from = to
    }
  }
  return strings
}

/** The position of the first byte above 127, or `end`. */
function findNonAscii(view: DataView, start: number, end: number): number {
  let at = start
  for (; at + 16 <= end; at += 16) {
    const first = view.getInt32(at, true) | view.getInt32(at + 4, true)
    if ((first | view.getInt32(at + 8, true) | view.getInt32(at + 12, true)) & 0x80808080) break
  }
  while (at < end && view.getInt8(at) >= 0) at++
  return at
}

/** Counts the UTF-16 units of a slot inside a run. The run is valid, but a character could straddle the slot's end. */
function utf16Length(data: Uint8Array, start: number, end: number): number {
  if ((data[end] & 0xc0) === 0x80) throw invalidUtf8()
  let length = 0
  for (let at = start; at < end; at++) {
    const byte = data[at]
    if ((byte & 0xc0) !== 0x80) length += byte >= 0xf0 ? 2 : 1
  }
  return length
}
