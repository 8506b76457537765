// npm start [-- FILE]: shows a Parquet file's schema and first rows, and times a first read and warm ones.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'
import { open, ParquetError } from 'intarsia'

const ROWS_SHOWN = 3
/** Together, these keep the demonstration to a few seconds on a file of any size. */
const MOST_ROWS_TIMED = 500_000
const MOST_BYTES_TIMED = 20e6
const MOST_RUNS = 5
const MILLISECONDS_PER_ENGINE = 1000

/** Control and direction characters in a file's text would otherwise act on the terminal. */
const printable = text =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, found => `\\u{${found.codePointAt(0).toString(16)}}`)
const print = (line = '') => console.log(printable(line))
const grouped = number => number.toLocaleString('en-US')

function sampleFile() {
  const path = fileURLToPath(new URL('../fixtures/generated/orders.parquet', import.meta.url))
  const script = fileURLToPath(new URL('../fixtures/make-orders.mjs', import.meta.url))
  if (!existsSync(path)) execFileSync(process.execPath, [script, path], { stdio: 'inherit' })
  return path
}

/** npm runs scripts in the package's folder, and records where the user was. */
const locate = argument => (argument.includes('://') ? argument : resolve(process.env.INIT_CWD ?? '.', argument))

function printFields(fields, indent) {
  for (const { name, type, nullable } of fields) {
    print(`${indent}${name}: ${type.kind}${nullable ? '' : ' not null'}`)
    printFields(type.fields ?? [type.item, type.key, type.value].filter(Boolean), `${indent}  `)
  }
}

/** This process has read from the file already, so another one makes the first read. */
function firstRead(source, limit) {
  const script = fileURLToPath(new URL('first-read.mjs', import.meta.url))
  return JSON.parse(execFileSync(process.execPath, [script, source, String(limit)], { encoding: 'utf8' }))
}

async function bestTime(source, options) {
  let best = Infinity
  const deadline = performance.now() + MILLISECONDS_PER_ENGINE
  for (let run = 0; run < MOST_RUNS && performance.now() < deadline; run++) {
    const started = performance.now()
    await (await open(source)).scan(options).toTable()
    best = Math.min(best, performance.now() - started)
  }
  return best
}

async function demonstrate(source) {
  const dataset = await open(source)
  const { rows, bytes } = await dataset.scan().estimate()
  const more = dataset.files.length > 1 ? ` and ${dataset.files.length - 1} more` : ''
  print(`${dataset.files[0].name}${more}: ${grouped(rows)} rows`)

  print()
  print('Schema')
  printFields(dataset.schema, '  ')

  print()
  print('First rows')
  for (const row of await dataset.scan({ limit: ROWS_SHOWN }).toRows()) {
    const text = inspect(row, { depth: 8, breakLength: 100, maxArrayLength: 8, maxStringLength: 200 })
    for (const line of text.split('\n')) print(`  ${line}`)
  }
  if (rows === 0) return

  const limit = Math.min(rows, MOST_ROWS_TIMED, Math.ceil((rows * MOST_BYTES_TIMED) / Math.max(1, bytes)))
  print()
  print(`Opening it and decoding ${grouped(limit)} rows into vectors`)
  const printTime = (label, time, remark = '') =>
    print(`  ${label.padEnd(38)}${time.toFixed(1).padStart(8)} ms${remark}`)
  const { importMs, readMs } = firstRead(source, limit)
  printTime('importing the library', importMs)
  printTime('first read of a new process', readMs)
  const warm = await bestTime(source, { limit })
  printTime(`warm, best of up to ${MOST_RUNS}`, warm)
  const byRow = await bestTime(source, { limit, engine: 'row' })
  printTime('the same with the row-based engine', byRow, `  (${(byRow / warm).toFixed(1)} times as long)`)
}

try {
  const [argument] = process.argv.slice(2)
  await demonstrate(argument ? locate(argument) : sampleFile())
  if (!argument) console.log('\nTry a file of your own: npm start -- FILE')
} catch (error) {
  if (!(error instanceof ParquetError)) throw error
  console.error(printable(error.message))
  process.exitCode = 1
}
