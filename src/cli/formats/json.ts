// Writes JSON straight from vectors. By default the text parses to the values that `toRows({ json: true })` gives.
import type { Field, StructType } from '../../common/data-type.ts'
import { locate } from '../../common/errors.ts'
import { float16FromBits } from '../../vectors/values/scalars.ts'
import type { ListVector, MapVector, ValueOptions, Vector } from '../../vectors/vector.ts'
import { escapeControls } from '../output/terminal.ts'
import { writeDouble } from './numbers.ts'
import { OutputBuffer, type ValueWriter } from './output-buffer.ts'
import { scalarWriter } from './scalars.ts'
import { stringWriter, type ValueStyle, type WriterFactory, writerFactory } from './vector-writers.ts'

const QUOTE = 0x22
const COMMA = 0x2c
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const CLOSE_OBJECT = 0x7d

export function jsonWriters(style: ValueStyle): WriterFactory {
  const jsonWriter: WriterFactory = writerFactory('null', (vector, path) => {
    switch (vector.kind) {
      case 'string':
        return stringWriter(vector, path, style, writeJsonString)
      case 'struct': {
        const write = objectWriter(jsonWriter, (vector.type as StructType).fields, vector.children, path)
        const { structOffsets } = vector
        return structOffsets ? (out, slot) => write(out, structOffsets[slot]) : write
      }
      case 'list':
        return arrayWriter(vector, jsonWriter(vector.child, path))
      case 'map':
        return arrayWriter(vector, pairWriter(jsonWriter(vector.keys, path), jsonWriter(vector.values, path)))
      case 'variant':
        return variantWriter(vector, path, style)
      case 'float16':
        return (out, slot) => writeFloat(out, float16FromBits(vector.values[slot]))
      case 'float32':
      case 'float64': {
        const { values } = vector
        return (out, slot) => writeFloat(out, values[slot])
      }
      default: {
        const write = scalarWriter(vector, style)
        if (/^(boolean|u?int(8|16|32))$/.test(vector.kind)) return write
        if (vector.kind === 'decimal' ? style.decimalAsNumber : style.int64AsNumber && vector.kind.endsWith('int64'))
          return write
        return (out, slot) => {
          out.byte(QUOTE)
          write(out, slot)
          out.byte(QUOTE)
        }
      }
    }
  })
  return jsonWriter
}

export function objectWriter(
  jsonWriter: WriterFactory,
  fields: readonly Field[],
  vectors: readonly Vector[],
  path: readonly string[],
): ValueWriter {
  if (fields.length === 0) return out => out.ascii('{}')
  const keys = new OutputBuffer()
  const keyOffsets = [0]
  for (const [i, { name }] of fields.entries()) {
    keys.text(`${i === 0 ? '{' : ','}${jsonText(name)}:`)
    keyOffsets.push(keys.length)
  }
  const writers = vectors.map((vector, i) => jsonWriter(vector, [...path, fields[i].name]))
  return (out, slot) => {
    for (let i = 0; i < writers.length; i++) {
      out.append(keys, keyOffsets[i], keyOffsets[i + 1])
      writers[i](out, slot)
    }
    out.byte(CLOSE_OBJECT)
  }
}

function arrayWriter({ offsets }: ListVector | MapVector, writeItem: ValueWriter): ValueWriter {
  return (out, slot) => {
    out.byte(OPEN_ARRAY)
    for (let first = offsets[slot], end = offsets[slot + 1], item = first; item < end; item++) {
      if (item > first) out.byte(COMMA)
      writeItem(out, item)
    }
    out.byte(CLOSE_ARRAY)
  }
}

function pairWriter(writeKey: ValueWriter, writeValue: ValueWriter): ValueWriter {
  return (out, slot) => {
    out.byte(OPEN_ARRAY)
    writeKey(out, slot)
    out.byte(COMMA)
    writeValue(out, slot)
    out.byte(CLOSE_ARRAY)
  }
}

/** Writes a variant through its JavaScript value, since each row has a shape of its own. */
function variantWriter(vector: Vector, path: readonly string[], style: ValueStyle): ValueWriter {
  const { int64AsNumber, decimalAsNumber, lenient } = style
  const options: ValueOptions = {
    json: true,
    int64: int64AsNumber ? 'bigint' : 'string',
    decimals: decimalAsNumber ? 'number' : 'string',
    lenient,
  }
  const textOf = int64AsNumber ? jsonTextWithBigints : jsonText
  return (out, slot) => {
    try {
      out.text(textOf(vector.get(slot, options)))
    } catch (error) {
      throw locate(error, { path })
    }
  }
}

/** Writes a JSON number, or a string for NaN, the infinities and negative zero. */
function writeFloat(out: OutputBuffer, value: number): void {
  const isString = !Number.isFinite(value) || Object.is(value, -0)
  if (isString) out.byte(QUOTE)
  writeDouble(out, value)
  if (isString) out.byte(QUOTE)
}

function jsonText(value: unknown): string {
  return escapeControls(JSON.stringify(value))
}

/**
 * JSON.stringify, but with each bigint as a number with all its digits. Converting it to a double first would round it.
 */
function jsonTextWithBigints(value: unknown): string {
  if (typeof value === 'bigint') return String(value)
  if (typeof value !== 'object' || value === null) return jsonText(value)
  if (Array.isArray(value)) return `[${value.map(jsonTextWithBigints)}]`
  return `{${Object.entries(value).map(([key, item]) => `${jsonText(key)}:${jsonTextWithBigints(item)}`)}}`
}

/** By a character's first byte: 1 if it may need an escape. The last three start C1 and the direction controls. */
const MAY_NEED_ESCAPE = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte < 0x20 || [QUOTE, 0x5c, 0x7f, 0xc2, 0xd8, 0xe2].includes(byte)),
)
/** The JSON form of each such character that has been met, by its UTF-8 bytes read as one number. */
const characterTexts = new Map<number, Buffer>()

function writeJsonString(out: OutputBuffer, data: Uint8Array, start: number, end: number): void {
  out.byte(QUOTE)
  for (let from = start; from < end; ) {
    out.reserve(end - from)
    const { bytes } = out
    let to = out.length
    while (from < end && MAY_NEED_ESCAPE[data[from]] === 0) bytes[to++] = data[from++]
    out.length = to
    if (from < end) from += writeCharacter(out, data, from)
  }
  out.byte(QUOTE)
}

/** Writes the JSON form of the character at `at`, and returns its length in `data`. */
function writeCharacter(out: OutputBuffer, data: Uint8Array, at: number): number {
  const length = data[at] < 0x80 ? 1 : data[at] < 0xe0 ? 2 : 3
  let key = 0
  for (let i = 0; i < length; i++) key = (key << 8) | data[at + i]
  let text = characterTexts.get(key)
  if (!text) {
    text = Buffer.from(jsonText(Buffer.from(data.subarray(at, at + length)).toString()).slice(1, -1))
    characterTexts.set(key, text)
  }
  out.copy(text, 0, text.length)
  return length
}
