// Queries in Chromium, from a bundle of the built package.
import { buildSync } from 'esbuild'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { column, list, struct, writeParquet } from '../support/writer.ts'
import { launchBrowser, openPage, serveSite } from './support/browser.ts'

const ROWS = Array.from({ length: 6000 }, (_, id) => ({
  id,
  city: ['Oslo', 'Bergen', null][id % 3],
  items: Array.from({ length: id % 4 }, (_, item) => ({ price: BigInt(id + item) })),
}))
const FIELDS = [
  column('id', 'int32'),
  column('city', 'string'),
  list('items', struct('element', [column('price', 'decimalInt32')])),
]
const TOTALS = { by: ['city'], values: { orders: 'countDistinct(id)', total: 'sum(items.price)' } }
const EXPECTED = ['Bergen', 'Oslo', null].map(city => {
  const rows = ROWS.filter(row => row.city === city && row.items.length > 0)
  const total = rows.flatMap(row => row.items).reduce((sum, { price }) => sum + price, 0n)
  return { city, orders: BigInt(rows.length), total }
})
const APP = `
  import { BatchCache, open } from 'intarsia'
  globalThis.ask = async ({ cached, scan, aggregate }) => {
    const dataset = await open('orders.parquet')
    const source = cached ? await new BatchCache({ maxBytes: 2 ** 24 }).import(dataset.scan()) : dataset
    const table = await (aggregate ? source.scan(scan).aggregate(aggregate) : source.scan(scan).toTable())
    return table.toRows({ decimals: 'bigint' })
  }`

let browser: Awaited<ReturnType<typeof launchBrowser>>
let site: Awaited<ReturnType<typeof serveSite>>
let scripts: Record<string, Buffer>
beforeAll(async () => {
  const options = { bundle: true, minify: true, splitting: true, format: 'esm', outdir: '/', write: false } as const
  const { outputFiles } = buildSync({ stdin: { contents: APP, resolveDir: '.' }, logLevel: 'error', ...options })
  scripts = Object.fromEntries(outputFiles.map(({ path, contents }) => [path.slice(1), Buffer.from(contents)]))
  browser = await launchBrowser()
  site = await serveSite({
    ...scripts,
    'index.html': Buffer.from(
      '<!doctype html><link rel="icon" href="data:,"><script type="module" src="stdin.js"></script>',
    ),
    'orders.parquet': writeParquet(FIELDS, ROWS, { codec: 'SNAPPY', rowGroupRows: 1000 }),
  })
})
afterAll(async () => {
  await browser?.close()
  await site?.close()
})

test('a page downloads the code that groups only once it does, and every route agrees', async () => {
  const { page, errors } = await openPage(browser, site)
  const ask = query => page.evaluate(query => ask(query), query)
  const hasGrouping = () => site.requests.some(({ path }) => scripts[path.slice(1)]?.includes('internPairs'))

  expect(await ask({ scan: { where: 'id < 3' } })).toEqual(ROWS.slice(0, 3))
  expect(await ask({ scan: { orderBy: 'id DESC', limit: 2 } })).toEqual([ROWS[5999], ROWS[5998]])
  expect(hasGrouping()).toBe(false)

  for (const route of [{}, { scan: { workers: 2 } }, { cached: true }]) {
    expect(await ask({ ...route, aggregate: TOTALS })).toEqual(EXPECTED)
  }
  expect(hasGrouping()).toBe(true)
  expect(errors).toEqual([])
})
