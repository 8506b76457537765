import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { Digest } from '../../bench/harness/digest.mjs'
import { parseOptions, publicCommand } from '../../bench/harness/options.mjs'
import { withHeadline, withResult } from '../../bench/harness/publish.mjs'
import { race } from '../../bench/harness/race.mjs'
import { renderResult } from '../../bench/harness/render.mjs'
import { trafficOf } from '../../bench/harness/slow-server.mjs'
import { atLeast, atMost, targets, times, withSummary } from '../../bench/harness/tables.mjs'
import { digestArrowTable } from '../../bench/readers/arrow.mjs'
import { connect, quoted } from '../../bench/readers/duckdb.mjs'
import { folderWith } from '../io/support/helpers.ts'

const digestOf = rows => String(new Digest().addRows(rows))

describe('the digest', () => {
  test('is the same for rows and for columns in any batches', () => {
    const field = (name, type) => new arrow.Field(name, type, true)
    const item = new arrow.Struct([field('id', new arrow.Int64()), field('tag', new arrow.Utf8())])
    const type = new arrow.List(field('item', item))
    const lists = [[{ id: 2n ** 62n, tag: 'blå' }, null], null, [], [{ id: null, tag: '' }]]
    const tableOf = part => new arrow.Table({ items: arrow.vectorFromArray(part, type) })
    const expected = digestOf(lists.map(items => ({ items })))
    expect(String(digestArrowTable(tableOf(lists)))).toBe(expected)
    expect(String(digestArrowTable(tableOf(lists.slice(0, 1)).concat(tableOf(lists.slice(1)))))).toBe(expected)
  })

  test('tells apart results that differ only slightly', () => {
    const values = [null, [], [null], [[]], {}, { a: null }, { b: null }, 0, -0, 0n, false, '', 'ab', 'ba']
    values.push([[1], [2]], [[1, 2], []], [[2], [1]], 2n ** 62n, 2n ** 62n + 1n)
    expect(new Set(values.map(value => digestOf([{ value }]))).size).toBe(values.length)
  })
})

describe('a race', () => {
  const source = 'export const fixed = ({ digest }) => ({ run: () => digest, digest: output => output })'
  const entrant = (name, digest) => ({
    name,
    module: `data:text/javascript,${source}`,
    task: 'fixed',
    args: { digest },
  })
  const options = { runs: 2, seconds: 60, verify: true, quiet: true }

  test('runs readers that agree', async () => {
    const result = await race('case', [entrant('a', 'x'), entrant('b', 'x')], options)
    expect(['a', 'b', 'absent'].map(name => result(name).runs)).toEqual([2, 2, 0])
  })

  test('gives no times when they disagree', async () => {
    await expect(race('case', [entrant('a', 'x'), entrant('b', 'y')], options)).rejects.toThrow('a x, b y')
  })

  test('leaves out a peer that differs, unless no other agrees with the first reader', async () => {
    const peer = (name, digest) => ({ ...entrant(name, digest), optional: true })
    const result = await race('case', [entrant('a', 'x'), peer('b', 'y'), peer('c', 'x')], options)
    expect(['a', 'b', 'c'].map(name => result(name).runs)).toEqual([2, 0, 2])
    expect(result.leftOut).toEqual(['b gave other values than the rest for case.'])
    await expect(race('case', [entrant('a', 'x'), peer('b', 'y'), peer('c', 'y')], options)).rejects.toThrow('a x, b y')
  })
})

describe('publishing', () => {
  const table = {
    title: 'Times',
    sideways: true,
    columns: ['Set', 'Ratio'],
    rows: withSummary([
      ['a', times(2)],
      ['b', times(8)],
    ]),
  }
  const goals = targets([atLeast('fast', times(3), 2), atMost('small', times(3), 2), atLeast('no', times(NaN), 2)])
  const result = { suite: 'rows', command: 'command', machine: 'machine', tables: [table, goals] }
  const marked = (name, text) => `<!-- bench:${name} -->\n${text}\n<!-- /bench:${name} -->`

  test('replaces only the marked region, and leaves the targets to the console', () => {
    const page = withResult(`before\n${marked('rows', 'old')}\nafter\n`, result)
    const grid = [
      '|       |   a |   b | Geometric mean | Worst |',
      '| ----- | --: | --: | -------------: | ----: |',
      '| Ratio |  2× |  8× |             4× |    2× |',
    ]
    expect(page).toBe(`before\n${marked('rows', `**Times** (\`command\` on machine).\n\n${grid.join('\n')}`)}\nafter\n`)
    expect(withResult(page, result)).toBe(page)
    expect(renderResult(result)).toMatch(/fast .* 3× .* ≥ 2× .* met .*\n.*small .* 3× .* ≤ 2× .* \*\*missed\*\* \|$/)
  })

  test('names a machine only where it is not that of the page', () => {
    const page = withResult(marked('machine', ''), { ...result, suite: 'field' })
    expect(withResult(page, result).match(/on machine/g)).toHaveLength(1)
    expect(withResult(page, { ...result, machine: 'another' })).toContain('(`command` on another)')
  })

  test("keeps the rows of the README's headline that other suites wrote", () => {
    const resultWith = headline => ({ tables: [{ headline }] })
    const first = withHeadline(marked('headline', 'old'), resultWith({ eight: [[times(5), times(4)]] }))
    const second = withHeadline(
      first,
      resultWith({
        rows: [
          [times(3), times(2)],
          [times(7), times(6)],
        ],
      }),
    )
    expect(second).toMatch(/hyparquet \| 3× \(2×\) \| 7× \(6×\) \|\n\| Eight files.* \| 5× \(4×\) \| {2}\|\n<!--/)
    expect(second).not.toContain('old')
  })
})

test('the published command holds no local path', () => {
  const options = parseOptions(['read', '--data', '/home/me', '--cache', '/home/me', '--runs', '3'], ['read'])
  expect(publicCommand('read', options)).toBe('npm run bench -- read --data DIR --runs 3')
})

test('requests in flight together count as one wave', () => {
  const spans = [
    [0, 50],
    [60, 110],
    [61, 130],
    [115, 165],
  ]
  const traffic = trafficOf(spans.map(([arrived, finished]) => ({ arrived, finished, bytes: 10 })))
  expect(traffic).toEqual({ requests: 4, waves: 3, bytes: 40 })
})

test("the default suite measures readers on a user's folder, with decimals and partitions", async () => {
  const folder = folderWith({})
  const rows = `SELECT id % 2 AS day, (id / -8)::DECIMAL(15, 3) AS price, MAP {'a': id} AS tags, [{key: 'a', value: id}] AS pairs FROM range(50) AS ids(id)`
  await (await connect()).run(`COPY (${rows}) TO ${quoted(join(folder, 'sales'))} (FORMAT parquet, PARTITION_BY (day))`)
  const flags = ['--data', folder, '--out', join(folder, '_out'), '--runs', '0.3', '--seconds', '0.001']
  execFileSync(process.execPath, ['bench/run.mjs', ...flags, '--readers', 'intarsia,duckdb,floor'], { stdio: 'pipe' })
  const { tables } = JSON.parse(readFileSync(join(folder, '_out/field.json'), 'utf8'))
  const [name, ...cells] = tables.find(table => !table.detail).rows[0]
  expect(name).toBe('sales')
  expect(cells.map(cell => (cell?.value ?? cell) > 0)).toEqual(Array(8).fill(true))
})
