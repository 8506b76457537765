// Writes JSON straight from vectors. The text parses to the values that `toRows({ json: true })` gives.
import type { Field, StructType } from '../../common/data-type.ts'
import { locate } from '../../common/errors.ts'
import { float16FromBits } from '../../vectors/values/scalars.ts'
import type { ListVector, MapVector, Vector } from '../../vectors/vector.ts'
import { escapeControls } from '../output/terminal.ts'
import { writeDouble } from './numbers.ts'
import { OutputBuffer, type ValueWriter } from './output-buffer.ts'
import { scalarWriter } from './scalars.ts'
import { stringWriter, writerFactory } from './vector-writers.ts'

const QUOTE = 0x22
const COMMA = 0x2c
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const CLOSE_OBJECT = 0x7d

export const jsonWriter = writerFactory('null', (vector, path) => {
  switch (vector.kind) {
    case 'string':
      return stringWriter(vector, path, writeJsonString)
    case 'struct': {
      const write = objectWriter((vector.type as StructType).fields, vector.children, path)
      const { structOffsets } = vector
      return structOffsets ? (out, slot) => write(out, structOffsets[slot]) : write
    }
    case 'list':
      return arrayWriter(vector, jsonWriter(vector.child, path))
    case 'map':
      return arrayWriter(vector, pairWriter(jsonWriter(vector.keys, path), jsonWriter(vector.values, path)))
    case 'variant':
      return variantWriter(vector, path)
    case 'float16':
      return (out, slot) => writeFloat(out, float16FromBits(vector.values[slot]))
    case 'float32':
    case 'float64': {
      const { values } = vector
      return (out, slot) => writeFloat(out, values[slot])
    }
    default: {
      const write = scalarWriter(vector)
      if (/^(boolean|u?int(8|16|32))$/.test(vector.kind)) return write
      return (out, slot) => {
        out.byte(QUOTE)
        write(out, slot)
        out.byte(QUOTE)
      }
    }
  }
})

export function objectWriter(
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

/** A variant has a shape of its own in each row, so it goes by way of its JavaScript value. */
function variantWriter(vector: Vector, path: readonly string[]): ValueWriter {
  return (out, slot) => {
    try {
      out.text(jsonText(vector.get(slot, { json: true })))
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
