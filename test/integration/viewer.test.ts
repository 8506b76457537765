// The viewer of the packed package, in Chromium.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'
import { launchBrowser, serveSite } from './support/browser.ts'
import { packedProject } from './support/project.ts'
import { eventually, startViewer, tallFile, visit } from './support/viewer.ts'

const CLI = 'node_modules/intarsia/dist/node/cli.js'
const ORDERS = ordersFile(orders(6000), { codec: 'ZSTD', rowGroupRows: 2000, pageRows: 500, pageIndex: true })
const MARKUP = '<img src=x onerror=alert(1)>'

let project: Awaited<ReturnType<typeof packedProject>>
let browser: Awaited<ReturnType<typeof launchBrowser>>
beforeAll(async () => {
  ;[project, browser] = await Promise.all([packedProject(), launchBrowser()])
  project.write({ 'orders.parquet': ORDERS, 'tall.parquet': tallFile() })
})
afterAll(async () => {
  await browser?.close()
  project?.remove()
})

async function view(...files) {
  const viewer = await visit(browser, (await startViewer(CLI, files, project.folder)).url)
  await viewer.shows('.cell.active', '0')
  return viewer
}

describe('intarsia view', () => {
  test('reaches any row of ten million, by number, key, scroll bar and wheel', async () => {
    const { page, shows, texts, enter, press } = await view('tall.parquet')
    await shows('#status', '10,000,000 rows')
    for (const row of [9_999_999, 5_432_109, 100_000]) {
      await enter('g', String(row))
      await shows('.row.active > *', row.toLocaleString('en-US'), String(row))
    }
    await press('ArrowUp')
    await shows('.cell.active', '99999')
    await press('Control+End')
    await shows('.cell.active', '9999999')
    expect(await page.locator('.row').count()).toBeLessThan(40)
    expect((await texts('#cost-table'))[0]).toMatch(/^([\d.]+ kB|[1-4]\.\d MB)$/)

    const topRow = async () => Number((await texts('[role=gridcell]'))[0])
    await page.locator('.grid').evaluate(grid => grid.scrollTo(0, (grid.scrollHeight - grid.clientHeight) / 2))
    await eventually(async () => Math.abs((await topRow()) - 5_000_000)).toBeLessThan(20)
    const top = await topRow()
    await page.mouse.move(600, 300)
    await page.mouse.wheel(0, 3 * 28)
    await eventually(topRow).toBe(top + 3)
  })

  test('maps what a filter pruned, and answers it again from the cache', async () => {
    const { page, shows, texts, enter, press } = await view('orders.parquet')
    await enter('/', 'id >= 2700 AND id < 3100')
    await shows('#status', '400 of 6,000 rows')
    await shows('.cell.active', '2700')
    await shows(
      '#legend li',
      '1,000 rows left to test',
      '4,000 rows pruned by statistics',
      '1,000 rows pruned by page index',
    )
    await shows('#map-note', 'Row group 1: 4 pages of id')
    const pages = await page.locator('#pages div').evaluateAll(pages => pages.map(page => page.className))
    expect(pages).toEqual(['pageIndex', 'left', 'left', 'pageIndex'])
    await shows('#cost-cache', '0 of 5')
    expect(await texts('#cost-time')).toEqual([expect.stringMatching(/^[\d,]+ ms$/)])
    await press('Enter')
    await shows('#cost-cache', '5 of 5')
    await shows('#cost-filter, #cost-table', '0 B', '0 B')

    const box = await page.locator('#map').boundingBox()
    await page.hover('#tile-1')
    await shows('#map-detail', 'Row group 1: rows 2,000 to 3,999, 4 pages, 2 pruned by page index')
    expect(await page.locator('#map').boundingBox()).toEqual(box)
  })

  test('marks an error in the filter and keeps the rows; says when none passes', async () => {
    const { page, shows, enter, press } = await view('orders.parquet')
    await enter('/', "id > 1 AND shop.nam = 'a'")
    await shows('#filter-mirror mark', 'shop.nam')
    await shows('#filter-error', expect.stringContaining('Did you mean "name"?'))
    await shows('.cell.active', '0')
    await page.fill('#filter', 'id < 0')
    await press('Enter')
    await shows('#no-rows-text', 'No row passes this filter')
    await press('Escape')
    await shows('#status', '6,000 rows')
  })

  test('opens and copies a nested cell, and walks the map and the schema, by keyboard', async () => {
    const { page, shows, enter, press } = await view('orders.parquet')
    await enter('g', '9')
    await shows('.cell.active', '9')
    await press('ArrowRight', 'ArrowRight', 'Enter')
    await shows('#value .key', '0', 'price', 'tags')
    await shows('#value .item:focus .key', '0')
    await press('End', 'ArrowRight')
    await shows('#value [aria-level="3"] .value', 'tag 9', 'null')
    const [cell, grid] = [await page.locator('.cell.active').boundingBox(), await page.locator('.grid').boundingBox()]
    expect(cell.x + cell.width).toBeLessThanOrEqual(grid.x + grid.width)
    await press('Escape', 'Control+c')
    await shows('#inspector')
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(
      '[{"price": 3, "tags": ["tag 9", null]}]',
    )
    await press('Tab', 'End', 'Enter')
    await shows('.row.active .gutter', '4,000')
    await press('Tab', 's', 'h', 'o', 'ArrowDown', 'ArrowDown', 'Enter')
    await shows('#schema .name', 'shop', 'name')
    await shows('#map-note', 'Row group 2: 4 pages of shop.name')
  })

  test('follows the system theme until it is switched, and fits a narrow window', async () => {
    const { page } = await view('orders.parquet')
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    expect(await paper()).toBe('rgb(255, 255, 255)')
    await page.emulateMedia({ colorScheme: 'dark' })
    expect(await paper()).toBe('rgb(22, 23, 24)')
    await page.click('#theme')
    expect(await paper()).toBe('rgb(255, 255, 255)')
    await page.setViewportSize({ width: 360, height: 700 })
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  })
})

describe('the static site', () => {
  let site: Awaited<ReturnType<typeof serveSite>>
  beforeAll(async () => {
    await project.run(process.execPath, [CLI, 'view', '--export', 'site'])
    const folder = join(project.folder, 'site')
    const files = readdirSync(folder).map(name => [`tools/${name}`, readFileSync(join(folder, name))])
    site = await serveSite(Object.fromEntries(files))
  })
  afterAll(() => site?.close())

  test('is empty, then loading, then says why a file fails, and then shows a dropped one', async () => {
    const { page, shows, drop } = await visit(browser, site.url('tools/index.html'))
    await shows('.card h2', 'Drop a Parquet file here')
    const held = []
    await page.route('**/worker.js', route => held.push(route), { times: 1 })
    await drop('cut.parquet', ORDERS.slice(0, 5000))
    await shows('#loading-text', 'Opening cut.parquet…')
    await eventually(() => held.length).toBe(1)
    await held[0].continue()
    await shows('.card h2', 'cut.parquet could not be opened')
    await shows('#failure-message', expect.stringMatching(/truncated|cut/i))
    await drop('orders.parquet', ORDERS)
    await shows('#cell-1-1', '{name: "Butikk nº 1"}')
    await shows('#schema .name', ...'id shop name items element price tags element counts key value'.split(' '))
    expect(await page.locator('#schema .bar').count()).toBe(6)
    await drop('none.parquet', ordersFile([]))
    await shows('#no-rows-text', 'This file has no rows')
    expect(new Set(site.requests.map(({ method }) => method))).toEqual(new Set(['GET']))
  })

  test('sorts, sums up and saves a dropped file, which a reload keeps', async () => {
    const { page, shows, press } = await visit(browser, site.url('tools/index.html'))
    await page.setInputFiles('#picker', join(project.folder, 'orders.parquet'))
    await shows('.cell.active', '0')
    await press('s', 's')
    await shows('.cell.active', '5999')
    await page.reload()
    await shows('.cell.active', '5999')
    await press('i')
    await shows('#summary .count', ...Array(12).fill('500'))
    const [download] = await Promise.all([page.waitForEvent('download'), press('e')])
    const lines = readFileSync(await download.path(), 'utf8').split('\n')
    expect([lines.length, lines[6000]]).toEqual([6002, '0,,,[]'])
    project.write({ 'orders.parquet': ORDERS })
    await press('s')
    await shows('#notice-text, #notice-action', 'The file has changed since it was opened.', 'Choose it again')
  })

  test('shows markup in names and values as text', async () => {
    const { page, shows, drop, enter, press } = await visit(browser, site.url('tools/index.html'))
    const entries = map('m', column('key', 'string', { required: true }), column('value', 'string'))
    const fields = [column(MARKUP, 'string'), struct('s', [list(MARKUP, column('element', 'string')), entries])]
    const row = { [MARKUP]: MARKUP, s: { [MARKUP]: ['</div>\u202e'], m: [[MARKUP, MARKUP]] } }
    await drop(MARKUP, writeParquet(fields, [row], { createdBy: MARKUP, pageIndex: true }))
    await shows('.cell.active', MARKUP)
    await shows('#file-name, #facts li:last-child, .head .current .name', MARKUP, MARKUP, MARKUP)
    await shows('#map-note', `Row group 0: 1 page of ${MARKUP}`)
    await press('End', 'Enter')
    await shows('#value [aria-level="2"] > *', '0', '"</div>\\u{202e}"', MARKUP, MARKUP)
    await enter('/', `"${MARKUP}" = 1`)
    await shows('#filter-error', expect.stringContaining(MARKUP))
    expect(await page.locator('img:not([src="icon.svg"])').count()).toBe(0)
  })
})
