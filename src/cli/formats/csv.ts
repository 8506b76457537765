// RFC 4180 cells, between commas or tabs. Null is nothing at all, and the empty string is "". Nested values are JSON.
import { FORMULA, QUOTED_CHARACTERS } from '../../common/csv.ts'
import type { Field } from '../../common/data-type.ts'
import type { Vector } from '../../vectors/vector.ts'
import { escapeControls } from '../output/terminal.ts'
import { jsonWriters } from './json.ts'
import { OutputBuffer, type ValueWriter } from './output-buffer.ts'
import { scalarWriter } from './scalars.ts'
import { stringWriter, type TextWriter, type ValueStyle, type WriterFactory, writerFactory } from './vector-writers.ts'

const QUOTE = 0x22
const APOSTROPHE = 0x27
const byteSet = (characters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(characters.includes(String.fromCharCode(byte))))

const DIALECTS = {
  csv: { separator: 0x2c, needsQuotes: byteSet(QUOTED_CHARACTERS) },
  tsv: { separator: 0x09, needsQuotes: byteSet('"\r\n\t') },
}
/** The bytes that a match of FORMULA can start with. */
const MAY_START_FORMULA = byteSet('=+-@\t\r\n \xef')

export interface CsvOptions extends ValueStyle {
  readonly guardFormulas: boolean
  /** A terminal gets escapes in place of control characters. Anything else gets the text as it is. */
  readonly isTerminal: boolean
}

export class CsvEncoder {
  readonly #options: CsvOptions
  readonly #separator: number
  readonly #needsQuotes: Uint8Array
  readonly #scratch = new OutputBuffer()
  readonly #cellWriter: WriterFactory

  constructor(format: 'csv' | 'tsv', options: CsvOptions) {
    const jsonWriter = jsonWriters(options)
    this.#separator = DIALECTS[format].separator
    this.#needsQuotes = DIALECTS[format].needsQuotes
    this.#options = options
    this.#cellWriter = writerFactory('', (vector, path) => {
      switch (vector.kind) {
        case 'string':
          return stringWriter(vector, path, options, this.#writeText)
        case 'struct':
        case 'list':
        case 'map':
        case 'variant':
          return this.#asText(jsonWriter(vector, path))
        case 'binary':
        case 'fixedBinary':
        case 'interval':
        case 'geometry':
        case 'geography':
          // Base64 may be empty, and may start with a plus sign.
          return this.#asText(scalarWriter(vector, options))
        default:
          return scalarWriter(vector, options)
      }
    })
  }

  writeHeader(out: OutputBuffer, fields: readonly Field[]): void {
    for (const [i, { name }] of fields.entries()) {
      if (i > 0) out.byte(this.#separator)
      const bytes = Buffer.from(name)
      this.#writeText(out, bytes, 0, bytes.length)
    }
  }

  rowWriter(fields: readonly Field[], vectors: readonly Vector[]): ValueWriter {
    const separator = this.#separator
    const writers = vectors.map((vector, i) => this.#cellWriter(vector, [fields[i].name]))
    return (out, row) => {
      for (let i = 0; i < writers.length; i++) {
        if (i > 0) out.byte(separator)
        writers[i](out, row)
      }
    }
  }

  #asText(write: ValueWriter): ValueWriter {
    const scratch = this.#scratch
    return (out, slot) => {
      scratch.length = 0
      write(scratch, slot)
      this.#writeText(out, scratch.bytes, 0, scratch.length)
    }
  }

  readonly #writeText: TextWriter = (out, data, start, end) => {
    const { guardFormulas, isTerminal } = this.#options
    const isGuarded =
      guardFormulas && start < end && MAY_START_FORMULA[data[start]] === 1 && FORMULA.test(textOf(data, start, end))
    if (isTerminal) {
      const escaped = Buffer.from(escapeControls(textOf(data, start, end)))
      writeCell(out, escaped, 0, escaped.length, isGuarded, this.#needsQuotes)
    } else writeCell(out, data, start, end, isGuarded, this.#needsQuotes)
  }
}

function textOf(data: Uint8Array, start: number, end: number): string {
  return Buffer.from(data.buffer, data.byteOffset + start, end - start).toString()
}

function writeCell(
  out: OutputBuffer,
  data: Uint8Array,
  start: number,
  end: number,
  isGuarded: boolean,
  needsQuotes: Uint8Array,
): void {
  let plainEnd = start
  while (plainEnd < end && needsQuotes[data[plainEnd]] === 0) plainEnd++
  if (plainEnd === end && start < end) {
    if (isGuarded) out.byte(APOSTROPHE)
    out.copy(data, start, end)
    return
  }
  out.reserve(2 * (end - start) + 3)
  const { bytes } = out
  let to = out.length
  bytes[to++] = QUOTE
  if (isGuarded) bytes[to++] = APOSTROPHE
  for (let from = start; from < end; from++) {
    bytes[to++] = data[from]
    if (data[from] === QUOTE) bytes[to++] = QUOTE
  }
  bytes[to++] = QUOTE
  out.length = to
}
