// Runs the manual's examples that hand results to Observable Plot and Arquero, and checks what those make of them.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { open } from '../../src/index.ts'
import { blocksOf } from '../docs/pages.ts'
import { serveFiles } from '../io/support/file-server.ts'
import { folderWith } from '../io/support/helpers.ts'
import { decimal } from '../support/leaf-types.ts'
import { column, writeParquet } from '../support/writer.ts'
import { ROOT, run, TOOLS } from './support/programs.ts'

const [PLOT, ARQUERO] = blocksOf('docs/arrow.md', 'js').map(({ code }) => code)
const [{ code: REMOTE_CHART }] = blocksOf('docs/cookbook.md', 'js')
const SAMPLES = join(ROOT, 'examples')
const tools = createRequire(join(TOOLS, '../package.json'))

// Inside the package, where its own name resolves to the build.
mkdirSync(join(ROOT, 'fixtures/generated'), { recursive: true })
const folder = mkdtempSync(join(ROOT, 'fixtures/generated/charts-'))
afterAll(() => rmSync(folder, { recursive: true }))

/** Runs the code as a page's script, and gives the value of the expression `result`. */
async function evaluate(code, result, cwd) {
  const script = `
    import { parseHTML } from 'linkedom'
    globalThis.window = parseHTML('<html><body></body></html>')
    globalThis.document = window.document
    ${code}
    console.log(JSON.stringify(${result}))`
  const resolved = script.replace(
    /(?<=from ')(linkedom|arquero|@observablehq\/plot)(?=')/g,
    name => pathToFileURL(tools.resolve(name)).href,
  )
  writeFileSync(join(folder, 'example.mjs'), resolved)
  const output = await run(process.execPath, [join(folder, 'example.mjs')], { cwd })
  return JSON.parse(output.trim().split('\n').at(-1))
}

const DOTS = `[...document.querySelectorAll('circle')].map(dot => ['x', 'y'].map(axis =>
  document.querySelector('svg').scale(axis).invert(Number(dot.getAttribute('c' + axis)))))`

test("Plot draws the manual's chart", async () => {
  const dots = await evaluate(PLOT, DOTS, SAMPLES)
  const rows = await (await open(join(SAMPLES, 'orders.parquet'))).scan({ limit: 100 }).toRows()
  expect(dots).toHaveLength(100)
  for (const [i, [placed, id]] of dots.entries()) {
    expect(Math.abs(Date.parse(placed) - rows[i].placed)).toBeLessThan(2)
    expect(id).toBeCloseTo(Number(rows[i].id))
  }
})

test("Plot draws the cookbook's chart of a remote file", async () => {
  const file = readFileSync(join(SAMPLES, 'orders.parquet'))
  const server = await serveFiles({ 'orders.parquet': file })
  onTestFinished(server.close)
  const code = REMOTE_CHART.replace("'/orders.parquet'", `'${server.url('orders.parquet')}'`)
  const bars = `[...document.querySelectorAll('rect')].map(bar =>
    Math.round(document.querySelector('svg').scale('y').invert(Number(bar.getAttribute('y')))))`
  const rows = await (await open(file)).scan().toRows()
  const totals = {}
  for (const { wood, sheets } of rows.flatMap(row => row.items)) totals[wood] = (totals[wood] ?? 0) + Number(sheets)
  const woods = Object.keys(totals).sort()
  expect(await evaluate(code, bars, folder)).toEqual(woods.map(wood => totals[wood]))
})

test("Arquero computes the manual's summary", async () => {
  const rows = await (await open(join(SAMPLES, 'orders.parquet'))).scan().toRows()
  const expected = new Map()
  for (const { id, address } of rows) {
    const city = address?.city ?? null
    expected.set(city, { city, orders: (expected.get(city)?.orders ?? 0) + 1, last: Number(id) })
  }
  expect(await evaluate(ARQUERO, 'byCity.objects()', SAMPLES)).toEqual([...expected.values()])
})

test.each([
  ['an Arrow table', "await toArrow(scan, { int64: 'number', decimals: 'number', timestamps: 'ms' })", 'fromArrow'],
  ['rows', "await scan.toRows({ int64: 'number', decimals: 'number' })", 'from'],
])('both take decimals, 64-bit integers and nanoseconds as %s', async (_, data, maker) => {
  const fields = [column('at', 'timestampNs'), column('price', decimal('INT64', 12, 2)), column('count', 'int64')]
  const rows = [1n, 2n, 3n].map(i => ({ at: i * 86_400n * 10n ** 9n + 1n, price: i * 125n, count: i }))
  const code = `
    import * as Plot from '@observablehq/plot'
    import { ${maker}, op } from 'arquero'
    import { open } from 'intarsia'
    import { toArrow } from 'intarsia/arrow'
    const scan = (await open('sales.parquet')).scan({ batchRows: 2 })
    const data = ${data}
    const chart = Plot.dot(data, { x: 'at', y: 'price' }).plot()
    const sums = ${maker}(data).rollup({ sales: row => op.sum(row.price * row.count) }).objects()`
  const result = "[chart.scale('x').domain, chart.scale('y').domain, sums]"
  expect(await evaluate(code, result, folderWith({ 'sales.parquet': writeParquet(fields, rows) }))).toEqual([
    ['1970-01-02T00:00:00.000Z', '1970-01-04T00:00:00.000Z'],
    [1.25, 3.75],
    [{ sales: 17.5 }],
  ])
})
