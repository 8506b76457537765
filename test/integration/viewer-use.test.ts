// The viewer at work in Chromium: failures, history, and the questions that it answers.
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { CLI } from '../cli/support.ts'
import { folderWith, noise, serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { column, writeParquet } from '../support/writer.ts'
import { DeltaWriter, deltaField, IcebergWriter, icebergField, idFile, range, under } from '../tables/support/tables.ts'
import { launchBrowser } from './support/browser.ts'
import { eventually, startViewer, tallFile, visit } from './support/viewer.ts'

const OPTIONS = { codec: 'UNCOMPRESSED', rowGroupRows: 2000 }
const ORDERS = ordersFile(orders(12_000), OPTIONS)
const OTHER_ORDERS = ordersFile(orders(12_001, 50_000), OPTIONS)

let browser: Awaited<ReturnType<typeof launchBrowser>>
beforeAll(async () => {
  browser = await launchBrowser()
})
afterAll(() => browser?.close())

/** Views the files, or what `args` names among them, and waits for the first cell. */
async function view(files, args = Object.keys(files)) {
  const folder = folderWith(files)
  const command = await startViewer(CLI, args, folder)
  const viewer = await visit(browser, command.url)
  await eventually(() => viewer.texts('.cell.active:not(.waiting)')).toHaveLength(1)
  return { ...viewer, ...command, folder }
}

describe('values', () => {
  test('that grow long part-way through a file are shown', async () => {
    const long = 'abcdefg'.split('').map(letter => letter.repeat(22_000))
    const rows = Array.from({ length: 20_000 }, (_, row) => ({ text: row < 10_000 ? 'short' : long[row % 7] }))
    const file = writeParquet([column('text', 'string')], rows, { encoding: 'RLE_DICTIONARY' })
    const { shows, enter } = await view({ 'a.parquet': file })
    await enter('g', '15000')
    await shows('.cell.active .t-text', 'g'.repeat(160))
  })

  test('are copied as JSON from the table and the inspector, which shows when it is loading', async () => {
    const { page, shows, enter, press, copied } = await view({ 'a.parquet': ORDERS })
    await enter('g', '9')
    await shows('.cell.active', '9')
    await press('ArrowRight', 'Control+c')
    await eventually(copied).toBe('{"name": "Butikk nº 9"}')
    await press('ArrowRight', 'Enter')
    await shows('#value .key', '0', 'price', 'tags')
    await shows('#value .item:focus .key', '0')
    await press('End', 'Control+c')
    await eventually(copied).toBe('["tag 9", null]')

    const { promise, release } = gate()
    await page.route(/call=(block|inspect)/, route => promise.then(() => route.continue()))
    await enter('g', '8101')
    await shows('#inspector-row, #value > *', 'row 8,101', 'Loading…')
    release()
    await shows('#value .t-number', String(Math.sqrt(8101)))
  })
})

function gate() {
  let release: () => void
  const promise = new Promise<void>(resolve => {
    release = resolve
  })
  return { promise, release }
}

describe('a failure', () => {
  test('of a remote server is named once, and can be retried; a replaced file is reopened', async () => {
    const files = { 'a.parquet': ORDERS }
    let isDown = false
    const remote = await serverWith(files, () => (isDown ? { status: 503 } : undefined))
    const { shows, enter, press, page } = await view({}, [remote.url('a.parquet')])
    isDown = true
    const before = remote.requests.length
    await enter('g', '5000')
    await shows(
      '#notice-text, .t-error',
      'The server that holds the file is busy or down (HTTP 503). Try again in a moment.',
    )
    const ranges = remote.requests.slice(before).map(({ range }) => range)
    expect(ranges.filter(range => range === ranges[0]).length).toBeLessThanOrEqual(5)
    isDown = false
    await press('r')
    await shows('.cell.active, .t-failed, #notice', '5000')

    files['a.parquet'] = OTHER_ORDERS
    await enter('g', '9000')
    await shows('#notice-action', 'Reopen')
    await page.click('#notice-action')
    await shows('.cell.active', '59000')
  })

  test.each([
    ['a file', 'data/a.parquet'],
    ['a folder', 'data'],
  ])('of %s that was replaced is one notice, and so is that of the command', async (_, name) => {
    const { shows, enter, press, folder, child } = await view({ 'data/a.parquet': ORDERS }, [name])
    writeFileSync(join(folder, 'data/a.parquet'), OTHER_ORDERS)
    await enter('g', '5000')
    await shows('#notice-text, #notice-action, .t-error', 'The file has changed since it was opened.', 'Reopen')
    await press('r')
    await shows('.cell.active, #status, #notice', '55000', '12,001 rows')
    child.kill()
    await once(child, 'close')
    await enter('g', '11000')
    await shows('#notice-text', expect.stringContaining('If “intarsia view” was stopped'))
  })

  test('to find the sorted column in a rewritten file drops the order, and keeps the filter', async () => {
    const file = name =>
      writeParquet(
        [column(name, 'int32'), column('n', 'int32')],
        range(0, 5).map(n => ({ [name]: -n, n })),
      )
    const { page, shows, enter, press, folder } = await view({ 'a.parquet': file('old') })
    await press('s')
    await shows('#applied', 'sorted by old')
    await enter('/', 'n > 2')
    await eventually(() => page.url()).toMatch(/where=.*sort=old/)
    writeFileSync(join(folder, 'a.parquet'), file('renamed'))
    await page.reload()
    await shows('.cell.active, #applied', '-3', 'where n > 2')
    expect(await page.textContent('#filter-error')).toBe('')
  })

  test('of one file leaves the others to be viewed', async () => {
    const files = { 'bad.parquet': 'id,name\n1,a\n', 'good.parquet': ORDERS }
    const { page, shows, errors } = await view(files, ['bad.parquet', 'gone.parquet', 'good.parquet'])
    expect(errors()).toMatch(/CSV.*bad\.parquet.*\n.*gone\.parquet/)
    await page.selectOption('#files', { index: 0 })
    await shows('#failure-message', expect.stringContaining('it looks like CSV'))
    await page.selectOption('#files', { index: 1 })
    await shows('#failure-message', expect.stringContaining('The file is not there'))
  })
})

describe('the page', () => {
  test('comes back to the same file, filter, order and row after a reload and with Back', async () => {
    const { page, shows, enter, press } = await view({ 'a.parquet': ORDERS, 'b.parquet': OTHER_ORDERS })
    const showsAt = (status, id) => shows('.cell.active, #status', id, status)
    await page.selectOption('#files', { index: 1 })
    await showsAt('12,001 rows', '50000')
    await page.focus('.grid')
    await enter('/', 'id > 51000')
    await showsAt('11,000 of 12,001 rows', '51001')
    await page.focus('.grid')
    await enter('g', '7000')
    await showsAt('11,000 of 12,001 rows', '57000')
    await eventually(() => page.url()).toContain('row=5999')
    await page.reload()
    await showsAt('11,000 of 12,001 rows', '57000')
    expect(await page.inputValue('#filter')).toBe('id > 51000')
    await press('s', 's')
    await showsAt('11,000 of 12,001 rows', '62000')
    await page.reload()
    await showsAt('11,000 of 12,001 rows', '62000')
    while (/sort=/.test(page.url())) await page.goBack()
    await showsAt('11,000 of 12,001 rows', '57000')
    await page.goBack()
    await showsAt('12,001 rows', '50000')
    await page.goBack()
    await showsAt('12,000 rows', '0')
  })

  test('finds a leaf by its path, keeps its rows when that is chosen, and drops a filter that is deleted', async () => {
    const { page, shows, texts, enter, press } = await view({ 'a.parquet': ORDERS })
    await page.mouse.move(600, 300)
    await page.mouse.wheel(0, 100 * 28)
    const topRow = async () => (await texts('[role=rowheader]'))[0]
    await eventually(topRow).toBe('100')
    for (const path of ['items.price', 'ITEMS.element.price']) {
      await page.fill('#search', path)
      await shows('#schema .name', 'items', 'element', 'price')
    }
    await page.click('#schema .item:last-child')
    await shows('.head .current .name', 'items')
    expect(await topRow()).toBe('100')

    await enter('/', 'id > 11990')
    await shows('#status, #applied', '9 of 12,000 rows', 'where id > 11990')
    await press('Control+a', 'Backspace')
    await shows('#status, #applied', '12,000 rows')
  })

  test('tells long names apart, and resizes columns by pointer and by key', async () => {
    const names = ['first', 'second', 'third', 'fourth'].map(end => `${'a_long_common_start_'.repeat(4)}${end}`)
    const { page, press } = await view({
      'a.parquet': writeParquet(
        names.map(name => column(name, 'int32')),
        [{}],
      ),
    })
    const wholeEnds = within =>
      page.locator(`${within} .distinct`).evaluateAll(ends =>
        ends
          .filter(end => end.scrollWidth <= end.clientWidth)
          .filter(end => end.getBoundingClientRect().right <= end.closest('.cell, .item').getBoundingClientRect().right)
          .map(end => end.textContent),
      )
    expect((await wholeEnds('.head')).slice(0, 2)).toEqual(['first', 'second'])
    expect(await wholeEnds('#schema')).toEqual(['first', 'second', 'third', 'fourth'])

    const header = page.locator('.head .cell').first()
    const { x, y, width } = await header.boundingBox()
    const widthNow = async () => (await header.boundingBox()).width
    await page.mouse.move(x + width - 4, y + 10)
    await page.mouse.down()
    await page.mouse.move(x + width - 104, y + 10)
    await page.mouse.up()
    await eventually(widthNow).toBe(width - 100)
    await press('+')
    await eventually(widthNow).toBe(width - 60)
    expect(await page.locator('[aria-sort]').count()).toBe(0)
  })
})

describe('questions', () => {
  async function saved(page) {
    const [download] = await Promise.all([page.waitForEvent('download'), page.keyboard.press('e')])
    return [download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]
  }

  test('a folder is one table, which is sorted, summed up and saved', async () => {
    const files = {
      'sales/zone==N1/a.parquet': ordersFile(orders(10)),
      'sales/zone=south/a.parquet': ordersFile(orders(10, 10)),
    }
    const { page, shows, enter, press } = await view(files, ['sales'])
    await shows('.head .name', 'id', 'shop', 'items', 'counts', 'zone')
    await page.click('.head .name')
    await shows('#applied', 'sorted by id')
    await page.click('.head .name')
    await shows('[aria-sort=descending] .name, .cell.active', 'id', '19')
    await press('End', 'i')
    await shows('#summary tr > :not(.share)', '=N1', '10', 'south', '10')
    await enter('/', 'id IN (0, 9, 10)')
    await shows('#summary tr > :not(.share)', '=N1', '2', 'south', '1')
    await page.click('#schema .name:has-text("price")')
    await shows('#summary dd', 'float64', '3, under the filter', '0', '3', String(Math.sqrt(11)))
    const [name, csv] = await saved(page)
    expect(name).toBe('sales.csv')
    expect(csv.split('\n').map(line => line.replace(/,.*,/, ' '))).toEqual([
      'id zone',
      '10 south',
      "9 '=N1",
      "0 '=N1",
      '',
    ])
  })

  test('a Delta table is shown without its deleted rows, and an Iceberg table with its partition column', async () => {
    const delta = new DeltaWriter([deltaField('id', 'integer')])
    delta.files['dead.parquet'] = idFile([99])
    delta.commit([
      delta.add('a.parquet', idFile(range(0, 6), { rowGroupRows: 3 }), {
        deletionVector: delta.deletionVector([0, 3, 4]),
      }),
      delta.add('b.parquet', idFile([6])),
    ])
    const fields = [icebergField(1, 'id', 'int'), icebergField(2, 'zone', 'string')]
    const iceberg = new IcebergWriter(fields, { spec: [[2, 'identity', 'string']] })
    iceberg.commit([iceberg.file('data/a.parquet', idFile([7]), 1, { partition: ['north'] })])
    const files = { ...under('delta', delta.files), ...under('iceberg', iceberg.finish()) }
    const { page, shows, press } = await view(files, ['delta', 'iceberg'])
    await shows('[role=gridcell]', '1', '2', '5', '6')
    await press('s', 's')
    await shows('[role=rowheader], [role=gridcell]', '3', '6', '2', '5', '1', '2', '0', '1')
    expect(await saved(page)).toEqual(['delta.csv', 'id\n6\n5\n2\n1\n'])
    await page.selectOption('#files', { index: 1 })
    await shows('[role=gridcell]', '7', 'north')
  })

  test('ten million rows are sorted and summed up by keyboard, and work on them shows progress and is cancelled', async () => {
    const { page, shows, texts, press, enter } = await view({ 'tall.parquet': tallFile() })
    await press('e')
    await eventually(() => texts('.task .count')).toEqual([expect.stringMatching(/^[\d,]+ rows$/)])
    expect(await page.locator('.task progress').evaluate(bar => bar.position)).toBeGreaterThan(0)
    await press('Escape')
    await shows('.task')
    await press('s', 'Escape')
    await shows('.task, #status, #applied', '10,000,000 rows')
    await press('s', 's')
    await shows('.row.active > *, #status', '9,999,999', '9999999', '10,000,000 rows')
    await press('Control+End')
    await shows('.row.active > *', '0', '0')
    await press('i')
    await shows('#summary .count', ...Array(20).fill('500,000'))
    await enter('/', 'id < 2')
    await shows('#status', '2 of 10,000,000 rows')
    await page.focus('.grid')
    expect(await saved(page)).toEqual(['tall.csv', 'id\n1\n0\n'])
  })

  /** Views a remote file whose later row groups arrive only on `release`, in a page to which all work seems slow. */
  async function viewHeldFile() {
    const held = gate()
    const rows = Array.from({ length: 60_000 }, (_, id) => ({ id, half: id % 2 }))
    const options = { rowGroupRows: 10_000, codec: 'UNCOMPRESSED', encoding: 'PLAIN' }
    const file = writeParquet([column('id', 'int32'), column('half', 'int32')], rows, options)
    const remote = await serverWith({ 'a.parquet': file }, (_, { range }) =>
      Number(/=(\d*)/.exec(range)[1]) > 150_000 ? held.promise : undefined,
    )
    const viewer = await view({}, [remote.url('a.parquet')])
    await viewer.page.evaluate(() => {
      let now = 0
      performance.now = () => (now += 10_000)
    })
    return { ...viewer, release: held.release }
  }

  test('a slow filter shows its first rows before its count', async () => {
    const { shows, enter, release } = await viewHeldFile()
    await enter('/', 'half = 1')
    await shows('.row.active > *, #status', '1', '1', '1', 'Filtering…')
    release()
    await shows('#status', '30,000 of 60,000 rows')
  })

  test('a cancelled sort comes back to its column, and r resumes a cancelled summary', async () => {
    const { page, shows, press, release } = await viewHeldFile()
    await page.click('[role=columnheader][title=half]')
    await shows('[aria-sort] .type, #status', 'int32', 'Sorting…')
    await press('Escape')
    await shows('.task, #status', '60,000 rows')
    await press('i')
    await shows('.task > span:first-child', 'Summing up half…')
    await press('Escape')
    await shows('#summary-body p', 'Cancelled.')
    release()
    await press('r')
    await shows('#summary .count', '30,000', '30,000')
  })

  test('a filter on a remote file of many small row groups has its requests in flight together', async () => {
    const image = noise(2000)
    const rows = Array.from({ length: 2400 }, (_, id) => ({ image, label: (id * 37) % 101 }))
    const options = { rowGroupRows: 20, codec: 'UNCOMPRESSED', encoding: 'PLAIN', statistics: true }
    const file = writeParquet([column('image', 'binary'), column('label', 'int32')], rows, options)
    // Replies are held until no more requests come, so that each release is one wave.
    let [wave, waves, timer] = [gate(), 0, undefined]
    const remote = await serverWith({ 'a.parquet': file }, () => {
      clearTimeout(timer)
      timer = setTimeout(() => {
        wave.release()
        wave = gate()
        waves++
      }, 100)
      return wave.promise
    })
    const { shows, enter } = await view({}, [remote.url('a.parquet')])
    waves = 0
    await enter('/', 'label < 3')
    await shows('#status, .waiting', `${rows.filter(({ label }) => label < 3).length} of 2,400 rows`)
    expect(waves).toBeLessThan(20)
  })
})
