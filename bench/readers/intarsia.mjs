// Runs in a page too, so it imports nothing of Node's. `file` is a source of any kind.
import { open } from 'intarsia'
import { digestRows } from '../harness/comparable.mjs'
import { bytesOf, Digest } from '../harness/digest.mjs'

/** Opens the file in every run, unless `opened` asks for a query on a file that is open already. */
async function scanner({ file, scan, opened }) {
  const dataset = opened ? await open(file) : undefined
  return async () => (dataset ?? (await open(file))).scan(scan)
}

export async function toTable(args) {
  const scan = await scanner(args)
  return {
    run: async () => (await scan()).toTable(),
    digest: digestTable,
    inspect: table => ({
      ...table.metrics,
      rows: table.numRows,
      outputBytes: arraysOf(table).reduce((sum, array) => sum + array.byteLength, 0),
    }),
  }
}

export async function toRows(args) {
  const scan = await scanner(args)
  return { run: async () => (await scan()).toRows(), digest: rows => digestRows(rows, args.schema) }
}

export function digestTable({ schema, batches }) {
  const digest = new Digest()
  for (const batch of batches) {
    const columns = schema.map(({ name }) => [name, columnOf(batch.column(name))])
    digest.addColumns(columns, batch.numRows)
  }
  return digest
}

function columnOf(vector) {
  const { kind, type, validity, values, offsets } = vector
  if (kind === 'struct') {
    return { kind, validity, fields: type.fields.map(({ name }) => [name, columnOf(vector.field(name))]) }
  }
  if (kind === 'list') return { kind, validity, offsets, child: columnOf(vector.child) }
  if (kind === 'map') {
    const fields = Object.entries({ key: columnOf(vector.keys), value: columnOf(values) })
    return { kind: 'list', validity, offsets, child: { kind: 'struct', fields } }
  }
  if (offsets) return { kind: 'bytes', validity, offsets, data: vector.data }
  if (kind === 'null') return { kind: 'boxed', get: () => null }
  if (['decimal', 'uuid', 'fixedBinary'].includes(kind)) {
    const width = values.byteLength / vector.length
    return { kind: kind === 'decimal' ? kind : 'fixedBytes', validity, data: bytesOf(values), width }
  }
  return { kind: /^(u?int\d|float)/.test(kind) ? 'number' : kind, validity, values, unit: type.unit }
}

/** The typed arrays that make up a table. */
export function arraysOf({ schema, batches }) {
  const within = part => {
    if (!part) return []
    if (ArrayBuffer.isView(part)) return [part]
    const { validity, offsets, data, values, keys, child, children = [] } = part
    return [validity, offsets, data, values, keys, child, ...children].flatMap(within)
  }
  return batches.flatMap(batch => schema.flatMap(({ name }) => within(batch.column(name))))
}
