// Tasks on a cached table.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BatchCache, open } from 'intarsia'
import { digestTable } from './intarsia.mjs'

const asDetails = details => details

async function imported({ file, layout, statistics }) {
  const cache = new BatchCache({ maxBytes: Number.POSITIVE_INFINITY, statistics })
  return { cache, table: await cache.import((await open(file)).scan(layout)) }
}

/** From a path to a table, in a new cache each time. */
export function importFile(args) {
  return {
    run: () => imported(args),
    inspect: ({ cache }) => ({ bytes: cache.usage.bytes }),
    release: ({ cache }) => cache.dispose(),
  }
}

/** Filters, then adds up the columns, `repeats` times in a run. */
export async function sum({ where, columns, repeats = 1, ...source }) {
  const { table } = await imported(source)
  async function once() {
    const run = table.scan({ where, columns }).run()
    let total = 0
    for await (const batch of run) for (const name of columns) total += sumOf(batch.column(name).values)
    return { total, ...run.metrics }
  }
  return {
    async run() {
      for (let count = 1; count < repeats; count++) await once()
      return once()
    },
    digest: ({ total, rowsReturned }) => `${total} in ${rowsReturned} rows`,
    inspect: asDetails,
  }
}

function sumOf(values) {
  let total = 0
  for (let i = 0; i < values.length; i++) total += values[i]
  return total
}

export async function toTable({ where, ...source }) {
  const { table } = await imported(source)
  return {
    run: () => table.scan({ where }).toTable(),
    digest: digestTable,
    inspect: result => ({ rows: result.numRows }),
  }
}

/** `load` includes reading every column back. */
export async function saveOrLoad({ step, ...source }) {
  const { table } = await imported(source)
  const folder = mkdtempSync(join(tmpdir(), 'intarsia-bench-'))
  process.on('exit', () => rmSync(folder, { recursive: true }))
  const path = join(folder, 'table')
  await table.save(path)
  const load = async () => (await new BatchCache({ maxBytes: Number.POSITIVE_INFINITY }).load(path)).scan().toTable()
  return { run: step === 'save' ? () => table.save(path) : load }
}
