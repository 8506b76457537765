import { expect } from 'vitest'
import { BatchCache, open } from '../../src/index.ts'
import { ORDER_FIELDS, orders, ordersFile } from '../scan/support.ts'
import { writeParquet } from '../support/writer.ts'

export const ORDERS = orders(4000)

/** The 4,000 orders as a file, as five files of other row groups, and as a cached table, with the options of each route. */
export async function orderRoutes() {
  const file = await open(ordersFile())
  const files = await open(
    [0, 700, 1400, 1400, 3000].map((start, i, starts) =>
      writeParquet(ORDER_FIELDS, ORDERS.slice(start, starts[i + 1]), { rowGroupRows: 450, statistics: true }),
    ),
  )
  const cached = await new BatchCache({ maxBytes: 2 ** 26 }).import(file.scan({ batchRows: 300 }))
  return [
    [file, {}],
    [file, { pruning: false, engine: 'row' }],
    [files, { dictionaries: 'keep', structLayout: 'compact' }],
    [files, { workers: 2 }],
    [cached, {}],
  ] as const
}

/** A stable sort by a number or string that may be null, with nulls last. */
export function sortedBy(rows, keyOf, descending = false) {
  const compare = (a, b) => (a === b ? 0 : a === undefined ? 1 : b === undefined ? -1 : a < b !== descending ? -1 : 1)
  return rows.toSorted((a, b) => compare(keyOf(a), keyOf(b)))
}

export const ids = rows => rows.map(row => row.id)
export const badQuery = (message: RegExp) => ({ code: 'BAD_QUERY', message: expect.stringMatching(message) })

/** Opens files through sources that count as remote, and counts the round trips that follow one another. */
export async function openRemote(files: Uint8Array[]) {
  const trips = { count: 0 }
  let wave: Promise<unknown> | undefined
  let quietTurns = 0
  // The answers are held back until no request has come for some turns of the event loop, however slow the machine is.
  const endWave = async () => {
    while (quietTurns++ < 50) await new Promise(resolve => setImmediate(resolve))
    trips.count++
    wave = undefined
  }
  const fetch = async (url, { headers }) => {
    quietTurns = 0
    wave ??= endWave()
    await wave
    const bytes = files[Number(new URL(url).pathname.slice(1))]
    const [from, to] = new Headers(headers).get('range').slice('bytes='.length).split('-')
    const start = from === '' ? Math.max(0, bytes.length - Number(to)) : Number(from)
    const end = from === '' || to === '' ? bytes.length : Math.min(bytes.length, Number(to) + 1)
    const range = `bytes ${start}-${end - 1}/${bytes.length}`
    return new Response(bytes.slice(start, end), { status: 206, headers: { 'content-range': range, etag: '"1"' } })
  }
  const dataset = await open(
    files.map((_, i) => `http://127.0.0.1/${i}`),
    { fetch },
  )
  trips.count = 0
  return { dataset, trips }
}
