import { corrupt, ParquetError } from '../../common/errors.ts'

/** The most bytes decoded in one call. A substring may keep its whole parent string alive, so this is small. */
const RUN_BYTES = 16_384

/** The strict decoder, then the lenient one. */
const decoders: TextDecoder[] = []

/** Decodes UTF-8, and keeps a leading U+FEFF. Invalid bytes are an error, or with `lenient` become U+FFFD. */
export function decodeUtf8(data: Uint8Array, start: number, end: number, lenient = false): string {
  decoders[+lenient] ??= new TextDecoder('utf-8', { fatal: !lenient, ignoreBOM: true })
  const decoder = decoders[+lenient]
  const bytes = data.subarray(start, end)
  try {
    // Browsers do not decode from shared memory.
    return decoder.decode(bytes.buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes))
  } catch (cause) {
    if ((cause as Error).name === 'TypeError') throw invalidUtf8()
    throw new ParquetError('LIMIT', `A string of ${bytes.length} bytes is too long for JavaScript`, {}, { cause })
  }
}

function invalidUtf8(): ParquetError {
  return corrupt('A string is not valid UTF-8; the value option lenient: true reads its bad bytes as U+FFFD')
}

/** Decodes slots [start, end). A run of many slots is decoded in one call, and then split into substrings. */
export function decodeStrings(
  offsets: Int32Array,
  data: Uint8Array,
  start: number,
  end: number,
  lenient: boolean,
): unknown[] {
  try {
    return decodeRuns(offsets, data, start, end)
  } catch (error) {
    if (!lenient) throw error
    return Array.from({ length: end - start }, (_, i) =>
      decodeUtf8(data, offsets[start + i], offsets[start + i + 1], true),
    )
  }
}

function decodeRuns(offsets: Int32Array, data: Uint8Array, start: number, end: number): unknown[] {
  const strings = new Array<unknown>(end - start)
  for (let slot = start; slot < end; ) {
    const base = offsets[slot]
    let runEnd = slot + 1
    while (runEnd < end && offsets[runEnd + 1] - base <= RUN_BYTES) runEnd++
    const run = decodeUtf8(data, base, offsets[runEnd])
    if (run.length === offsets[runEnd] - base) {
      for (; slot < runEnd; slot++) strings[slot - start] = run.slice(offsets[slot] - base, offsets[slot + 1] - base)
      continue
    }
    for (let from = 0; slot < runEnd; slot++) {
      const to = from + utf16Length(data, offsets[slot], offsets[slot + 1])
      strings[slot - start] = run.slice(from, to)
      from = to
    }
  }
  return strings
}

/** Counts a slot's UTF-16 units. Its run is valid UTF-8, but a character could still straddle two slots. */
function utf16Length(data: Uint8Array, start: number, end: number): number {
  if (start < end && (data[start] & 0xc0) === 0x80) throw invalidUtf8()
  let length = 0
  for (let at = start; at < end; at++) {
    const byte = data[at]
    if ((byte & 0xc0) !== 0x80) length += byte >= 0xf0 ? 2 : 1
  }
  return length
}
