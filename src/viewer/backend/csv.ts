// Writes a result as the CSV that `intarsia convert` gives.
import { FORMULA, QUOTED_CHARACTERS } from '../../common/csv.ts'
import { type Batch, columnsOf } from '../../vectors/batch.ts'
import { shortestFloat16 } from '../../vectors/values/float16-digits.ts'
import { shortestFloat32 } from '../../vectors/values/scalars.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { RowQuery, SendProgress } from '../protocol.ts'
import { noCost, type Results } from './results.ts'
import type { ViewedTable } from './viewed-table.ts'

const NEEDS_QUOTES = new RegExp(`^$|[${QUOTED_CHARACTERS}]`)
const BATCH_ROWS = 8192
const BATCH_BYTES = 2 ** 22
/** A sorted result is taken from the table in parts of about this size, each of which may cost a pass over it. */
const SORTED_PART_BYTES = 2 ** 27

/** Makes a function that gives rows [start, end) of a batch as lines of CSV, each with its line break. */
export type CsvLineEncoder = (batch: Batch) => (start: number, end: number) => string

/** The encoder for a browser. The command supplies its own, which is faster but needs Node. */
export const portableCsvLines: CsvLineEncoder = batch => (start, end) => {
  const columns = columnsOf(batch).map(vector => cellsOf(vector.slice(start, end)))
  const lines = Array.from({ length: end - start }, (_, row) => columns.map(cells => cells[row]).join(','))
  return `${lines.join('\n')}\n`
}

export async function writeCsv(
  table: ViewedTable,
  results: Results,
  encoder: CsvLineEncoder,
  query: RowQuery,
  signal: AbortSignal,
  send?: SendProgress,
): Promise<number> {
  const { dataset } = table
  const { numRows } = await results.run(query, signal)
  const batches = query.sort
    ? sortedBatches(table, results, query, numRows, signal)
    : dataset.scan({ where: query.where || undefined, batchRows: BATCH_ROWS, batchBytes: BATCH_BYTES, signal })
  let rows = 0
  await send?.({ text: `${dataset.schema.map(({ name }) => textCell(name)).join(',')}\n` })
  for await (const batch of batches) {
    const linesOf = encoder(batch)
    for (let start = 0; start < batch.numRows; start += BATCH_ROWS) {
      const end = Math.min(batch.numRows, start + BATCH_ROWS)
      rows += end - start
      await send?.({ rows, share: rows / numRows, text: linesOf(start, end) })
      signal.throwIfAborted()
    }
  }
  return rows
}

async function* sortedBatches(
  table: ViewedTable,
  results: Results,
  query: RowQuery,
  numRows: number,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const { dataset, partitions } = table
  const bytes = partitions.reduce((sum, { partition }) => sum + partition.size(dataset.schema).decoded, 0)
  // Each row also costs its number and its place in the order.
  const partRows = Math.ceil(SORTED_PART_BYTES / (bytes / table.numRows + 32))
  for (let offset = 0; offset < numRows; offset += partRows) {
    const positions = await results.rowNumbersAt(query, offset, partRows, noCost(), signal)
    yield* (await dataset.take(positions, { signal })).batches
  }
}

function cellsOf(vector: Vector): string[] {
  const { kind } = vector.type
  const isNested = kind === 'struct' || kind === 'list' || kind === 'map' || kind === 'variant'
  const isText = /^(string|binary|fixedBinary|interval|geometry|geography)$/.test(kind)
  return vector.toArray({ json: true }).map((value, row) => {
    if (vector.isNull(row)) return ''
    if (isNested) return textCell(JSON.stringify(value))
    if (isText) return textCell(value as string)
    if (typeof value !== 'number') return String(value)
    if (vector.kind === 'float16') return String(shortestFloat16(vector.values[row]))
    return String(kind === 'float32' ? shortestFloat32(value) : value)
  })
}

function textCell(text: string): string {
  const guarded = FORMULA.test(text) ? `'${text}` : text
  return NEEDS_QUOTES.test(text) ? `"${guarded.replaceAll('"', '""')}"` : guarded
}
