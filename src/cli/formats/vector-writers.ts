// The handling of nulls, dictionaries and strings that all text formats share.
import { isUtf8 } from 'node:buffer'
import { corrupt } from '../../common/errors.ts'
import type { BytesVector, DictionaryVector, Vector } from '../../vectors/vector.ts'
import { OutputBuffer, type ValueWriter } from './output-buffer.ts'

/** How values are written, where there is a choice. Each is off by default. */
export interface ValueStyle {
  /** JSON has 64-bit integers as numbers, with every digit, in place of strings. */
  readonly int64AsNumber?: boolean
  /** JSON has decimals as numbers, with every digit, in place of strings. */
  readonly decimalAsNumber?: boolean
  /** Intervals are ISO 8601 durations, in place of base64. */
  readonly isoIntervals?: boolean
  /** Bytes of a string that are not UTF-8 become U+FFFD, in place of an error. */
  readonly lenient?: boolean
}

/** Makes the writer for a vector. `path` names the column in errors. */
export type WriterFactory = (vector: Vector, path: readonly string[]) => ValueWriter

/** Adds the handling of nulls and dictionaries to `valueWriter`, which then meets neither. */
export function writerFactory(
  nullText: string,
  valueWriter: (vector: Exclude<Vector, { kind: 'dictionary' | 'null' }>, path: readonly string[]) => ValueWriter,
): WriterFactory {
  /** The batches of a row group share a dictionary, so each of its entries is encoded once. */
  const entryWriters = new WeakMap<Vector, ValueWriter>()

  const dictionaryWriter = ({ dictionary, indices }: DictionaryVector, path: readonly string[]): ValueWriter => {
    const writeEntry = entryWriters.get(dictionary) ?? memoized(factory(dictionary, path), dictionary.length)
    entryWriters.set(dictionary, writeEntry)
    return (out, slot) => writeEntry(out, indices[slot])
  }

  const factory: WriterFactory = (vector, path) => {
    if (vector.kind === 'null') return out => out.ascii(nullText)
    const write = vector.kind === 'dictionary' ? dictionaryWriter(vector, path) : valueWriter(vector, path)
    const { validity } = vector
    if (!validity) return write
    return (out, slot) => ((validity[slot >>> 3] >>> (slot & 7)) & 1 ? write(out, slot) : out.ascii(nullText))
  }
  return factory
}

function memoized(write: ValueWriter, slots: number): ValueWriter {
  const texts = new OutputBuffer()
  /** The start and the end of each slot's text. An end of 0 means that it has not been written. */
  const spans = new Uint32Array(2 * slots)
  return (out, slot) => {
    if (spans[2 * slot + 1] === 0) {
      spans[2 * slot] = texts.length
      write(texts, slot)
      spans[2 * slot + 1] = texts.length
    }
    out.append(texts, spans[2 * slot], spans[2 * slot + 1])
  }
}

/** Writes UTF-8 text that is known to be valid. */
export type TextWriter = (out: OutputBuffer, data: Uint8Array, start: number, end: number) => void

export function stringWriter(
  vector: BytesVector<'string'>,
  path: readonly string[],
  { lenient }: ValueStyle,
  write: TextWriter,
): ValueWriter {
  const { offsets, data, length } = vector
  const last = offsets[length]
  const isAllValid = isUtf8(data.subarray(offsets[0], last))
  const splitsCharacter = (at: number): boolean => at < last && (data[at] & 0xc0) === 0x80
  return (out, slot) => {
    const start = offsets[slot]
    const end = offsets[slot + 1]
    const isSurelyValid = isAllValid && !splitsCharacter(start) && !splitsCharacter(end)
    if (isSurelyValid || isUtf8(data.subarray(start, end))) return write(out, data, start, end)
    if (!lenient) throw corrupt('A string is not valid UTF-8; --lenient writes its bad bytes as U+FFFD', { path })
    const repaired = Buffer.from(Buffer.from(data.subarray(start, end)).toString())
    write(out, repaired, 0, repaired.length)
  }
}
