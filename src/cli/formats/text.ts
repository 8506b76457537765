import type { Field } from '../../common/data-type.ts'
import type { ScanOptions } from '../../scan/options.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import { CsvEncoder, type CsvOptions } from './csv.ts'
import { jsonWriters, objectWriter } from './json.ts'
import { OutputBuffer, type ValueWriter } from './output-buffer.ts'

export type TextFormat = 'ndjson' | 'json' | 'csv' | 'tsv'

export interface BatchStream extends AsyncIterable<Batch> {
  readonly schema: readonly Field[]
}

export interface TextOptions extends CsvOptions {
  readonly omitsHeader?: boolean
}

/**
 * Scan options for text output. Small batches keep memory low and the first rows early, and a kept dictionary is
 * encoded only once.
 */
export const TEXT_SCAN: ScanOptions = { dictionaries: 'keep', batchRows: 8192, batchBytes: 2 ** 22 }

const CHUNK_BYTES = 2 ** 18
const NEWLINE = 0x0a

/** The rows as text. Each chunk is overwritten when the next is asked for. */
export async function* encodeRows(
  rows: BatchStream,
  format: TextFormat,
  options: TextOptions,
): AsyncGenerator<Uint8Array> {
  const out = new OutputBuffer(2 * CHUNK_BYTES)
  const csv = format === 'csv' || format === 'tsv' ? new CsvEncoder(format, options) : undefined
  const jsonWriter = jsonWriters(options)
  let count = 0

  /** Fills one chunk and returns the next row. V8 optimises this loop better outside the generator. */
  const fill = (write: ValueWriter, from: number, end: number): number => {
    let row = from
    for (; row < end && out.length < CHUNK_BYTES; row++, count++) {
      if (format === 'json') out.ascii(count === 0 ? '[\n' : ',\n')
      write(out, row)
      if (format !== 'json') out.byte(NEWLINE)
    }
    return row
  }

  if (csv && !options.omitsHeader) {
    csv.writeHeader(out, rows.schema)
    out.byte(NEWLINE)
  }
  for await (const batch of rows) {
    const vectors = columnsOf(batch)
    const write = csv ? csv.rowWriter(rows.schema, vectors) : objectWriter(jsonWriter, rows.schema, vectors, [])
    for (let row = 0; row < batch.numRows; ) {
      row = fill(write, row, batch.numRows)
      yield out.drain()
    }
  }
  if (format === 'json') out.ascii(count === 0 ? '[]\n' : '\n]\n')
  if (out.length > 0) yield out.drain()
}
