// Writes an aligned table, laid out a page at a time so that it streams. The header is repeated if the layout changes.
import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { plural } from '../../common/quantities.ts'
import { columnsOf } from '../../vectors/batch.ts'
import { displayWidth, pad, truncate } from '../output/align.ts'
import { escapeControls, type Style } from '../output/terminal.ts'
import { jsonWriters } from './json.ts'
import { OutputBuffer } from './output-buffer.ts'
import { scalarWriter } from './scalars.ts'
import type { BatchStream } from './text.ts'
import { stringWriter, type ValueStyle, type WriterFactory, writerFactory } from './vector-writers.ts'

const PAGE_ROWS = 1000
const PAGE_CHARACTERS = 2 ** 22
const GAP = '  '
/** Text is not cut to less than this; columns are left out instead. */
const MIN_TEXT_WIDTH = 12
/** Caps the padding in an uncut table, so that one long value does not lengthen every row. */
const MAX_PADDING = 200

export interface TableOptions extends ValueStyle {
  /** The width of a line. With Infinity nothing is cut or left out. */
  readonly width: number
  readonly style: Style
  readonly omitsHeader?: boolean
}

interface TableColumn {
  readonly name: string
  readonly typeName: string
  readonly isNumber: boolean
  /** Part of a number or a time would mislead, so only text, bytes and nested values are cut. */
  readonly mayBeCut: boolean
  widest: number
}

type CellText = string | null

function cellWriters(style: ValueStyle): WriterFactory {
  const jsonWriter = jsonWriters(style)
  return writerFactory('', (vector, path) => {
    switch (vector.kind) {
      case 'string':
        return stringWriter(vector, path, style, (out, data, start, end) => out.copy(data, start, end))
      case 'struct':
      case 'list':
      case 'map':
      case 'variant':
        return jsonWriter(vector, path)
      default:
        return scalarWriter(vector, style)
    }
  })
}

export async function* encodeTable(rows: BatchStream, options: TableOptions): AsyncGenerator<string> {
  const { width, style, omitsHeader } = options
  const columns = rows.schema.map(columnOf)
  let widths: number[] | undefined
  for await (const page of pagesOf(rows, width, cellWriters(options))) {
    for (const row of page) {
      for (const [i, cell] of row.entries()) {
        columns[i].widest = Math.max(columns[i].widest, displayWidth(cell ?? 'null'))
      }
    }
    const fitted = fitWidths(columns, width)
    const line = (cells: readonly CellText[]): string =>
      fitted
        .map((room, i) => {
          const cell = cells[i]
          const text = cell === null ? style.dim('null') : Number.isFinite(width) ? truncate(cell, room) : cell
          return pad(text, room, columns[i].isNumber)
        })
        .join(GAP)
        .trimEnd()
    const header = [
      ...(widths ? [''] : []),
      style.bold(line(columns.map(column => column.name))),
      style.dim(line(columns.map(column => column.typeName))),
      style.dim(fitted.map(room => '─'.repeat(room)).join(GAP)),
    ]
    const lines = [...(omitsHeader || widths?.join() === fitted.join() ? [] : header), ...page.map(line)]
    if (lines.length > 0) yield `${lines.join('\n')}\n`
    widths = fitted
  }
  const hidden = columns.slice(widths?.length).map(column => column.name)
  if (hidden.length > 0) {
    const note = `${plural(hidden.length, 'more column')} (--wide shows all): ${hidden.join(', ')}`
    yield `${style.dim(truncate(note, width))}\n`
  }
}

function columnOf({ name, type }: Field): TableColumn {
  const shown = escapeControls(name)
  const typeName = escapeControls(shortTypeName(type))
  return {
    name: shown,
    typeName,
    isNumber: /^(u?int\d|float|decimal)/.test(type.kind),
    mayBeCut: !/^(u?int\d|float|decimal|boolean|date|time|uuid)/.test(type.kind),
    widest: Math.max(displayWidth(shown), displayWidth(typeName)),
  }
}

export function shortTypeName(type: DataType): string {
  return type.kind === 'struct' || type.kind === 'list' || type.kind === 'map' ? type.kind : describeType(type)
}

/** Yields the cells in pages: at least one, which is empty if there are no rows. */
async function* pagesOf(rows: BatchStream, width: number, cellWriter: WriterFactory): AsyncGenerator<CellText[][]> {
  const scratch = new OutputBuffer()
  // A value is cut to more bytes than a line could show, so that a huge one is neither decoded nor measured whole.
  const maxBytes = 32 * width
  let page: CellText[][] = []
  let characters = 0
  for await (const batch of rows) {
    const cellReaders = columnsOf(batch).map((vector, i) => {
      const write = cellWriter(vector, [rows.schema[i].name])
      return (row: number): CellText => {
        if (vector.isNull(row)) return null
        write(scratch, row)
        const bytes = scratch.drain()
        const text = escapeControls(bytes.length > maxBytes ? `${bytes.toString('utf8', 0, maxBytes)}…` : `${bytes}`)
        characters += text.length
        return text === 'null' && vector.type.kind === 'string' ? '"null"' : text
      }
    })
    for (let row = 0; row < batch.numRows; row++) {
      if (page.length === PAGE_ROWS || characters > PAGE_CHARACTERS) {
        yield page
        page = []
        characters = 0
      }
      page.push(cellReaders.map(read => read(row)))
    }
  }
  yield page
}

/** The widths of as many leading columns as fit, and at least one. The widest text is cut first. */
function fitWidths(columns: readonly TableColumn[], width: number): number[] {
  if (!Number.isFinite(width)) return columns.map(({ widest }) => Math.min(widest, MAX_PADDING))
  const widthsUpTo = (shown: readonly TableColumn[], cap: number): number[] =>
    shown.map(({ widest, mayBeCut }) => (mayBeCut ? Math.min(widest, cap) : widest))
  const fits = (widths: number[]): boolean =>
    widths.reduce((sum, each) => sum + GAP.length + each, -GAP.length) <= width
  let count = 1
  while (count < columns.length && fits(widthsUpTo(columns.slice(0, count + 1), MIN_TEXT_WIDTH))) count++
  const shown = columns.slice(0, count)
  let cap = width
  while (cap > MIN_TEXT_WIDTH && !fits(widthsUpTo(shown, cap))) cap--
  return widthsUpTo(shown, cap)
}
