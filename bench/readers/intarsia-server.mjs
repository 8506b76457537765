// Tasks for the server suite: what many callers, many files and a full cache cost.
import { readFileSync } from 'node:fs'
import { BatchCache, col, open, or } from 'intarsia'

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index))

async function drain(scan) {
  let rows = 0
  for await (const batch of scan) rows += batch.numRows
  return rows
}

/** The longest that `work` kept a 1 ms timer waiting. */
async function longestBlock(work) {
  let [blockedMs, last] = [0, performance.now()]
  function tick() {
    blockedMs = Math.max(blockedMs, performance.now() - last)
    last = performance.now()
  }
  const timer = setInterval(tick, 1)
  await work().finally(() => clearInterval(timer))
  tick()
  return blockedMs
}

/** Counts at the source, so that the figure does not rest on the library's own metrics. */
function countingSource(file) {
  const contents = readFileSync(file)
  const source = {
    byteLength: contents.length,
    bytesRead: 0,
    read(offset, length) {
      source.bytesRead += length
      return contents.subarray(offset, offset + length)
    },
  }
  return source
}

/** Scans at the same time. The block that is reported is that of a warm run. */
export async function scansAtOnce({ file, count }) {
  const dataset = await open(file)
  await drain(dataset.scan())
  return {
    run: () => longestBlock(() => Promise.all(many(count, () => drain(dataset.scan())))),
    inspect: blockedMs => ({ blockedMs }),
  }
}

/** `count` equal scans at the same time of a table that did not fit the cache, or with no `maxBytes` of the file. */
export function evictedScans({ file, maxBytes, count = 1, where }) {
  const source = countingSource(file)
  let table
  return {
    async before() {
      table = await open(source)
      if (maxBytes) table = await new BatchCache({ maxBytes }).import(table.scan())
      source.bytesRead = 0
    },
    run: () => Promise.all(many(count, () => drain(table.scan({ where })))),
    digest: rows => [...new Set(rows)].join(),
    inspect: () => ({ bytes: source.bytesRead }),
  }
}

/** Opens a folder and counts its rows. */
export function countFolder({ folder, where }) {
  return {
    run: () => longestBlock(async () => (await open(folder)).scan({ where }).count()),
    inspect: blockedMs => ({ blockedMs }),
  }
}

/** Counts the rows that pass an `or()` of short ranges of `id`. */
export async function countRanges({ file, parts }) {
  const dataset = await open(file)
  const where = or(...many(parts, index => col('id').between(index * 10, index * 10 + 2)))
  return { run: () => dataset.scan({ where }).count() }
}
