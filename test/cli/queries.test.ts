import { describe, expect, test } from 'vitest'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'
import { hostileFile, orders, parseLines, RAW_CONTROL, workspace } from './support.ts'

const { run, output, write } = workspace()
write('o.parquet', orders(30, { rowGroupRows: 10 }).bytes)
const ids = async args => parseLines(await output(args)).map(row => row.id)

describe.concurrent('choosing rows', () => {
  test('tail prints the last rows of what cat would', async () => {
    expect(await ids('tail o.parquet -n 3 --where id<22')).toEqual([19, 20, 21])
    expect(await ids(['tail', 'o.parquet', '--offset', '28', '--sort', 'id DESC'])).toEqual([1, 0])
  })

  test('--sort may be repeated, and comes before the limit', async () => {
    expect(await ids(['head', 'o.parquet', '-n', '2', '-s', 'shop.name desc', '-s', 'id desc'])).toEqual([29, 26])
  })

  test('a seed draws the same rows, and another seed others', async () => {
    const draw = seed => ids(`sample o.parquet -n 5 --where id>=10 --seed ${seed}`)
    const [first, again, other] = await Promise.all([1, 1, 2].map(draw))
    expect(new Set(first.filter(id => id >= 10)).size).toBe(5)
    expect(again).toEqual(first)
    expect(other).not.toEqual(first)
  })
})

describe.concurrent('group', () => {
  test('columns named as in a spreadsheet keep their names and their order', async () => {
    const fields = [column('Sold as new', 'boolean'), column('2024', 'int32'), column('count', 'int32')]
    const rows = [1, 2, 3].map(n => ({ 'Sold as new': n < 3, 2024: n, count: 7 }))
    write('sheet.parquet', writeParquet(fields, rows))
    const csv = (...args) => output(['group', 'sheet.parquet', '--format', 'csv', ...args])
    expect(await csv('--by', 'Sold as new, 2024')).toBe('Sold as new,2024,count\nfalse,3,1\ntrue,1,1\ntrue,2,1\n')
    expect(await csv('--by', 'Sold as new, 2024', '--sort', '2024 DESC', '-n', '1')).toContain('\nfalse,3,1\n')
    expect(await csv('--agg', 'max(count) AS most, sum(2024) AS 2024')).toBe('most,2024\n7,6\n')
    expect(await csv('--by', 'count')).toBe('count,count(*)\n7,3\n')
  })

  test('counts by default, and the items of a list', async () => {
    expect(await output('group o.parquet --by tags --int64 number')).toBe(
      '{"tags":"x","count":20}\n{"tags":null,"count":10}\n',
    )
  })

  test('terms are named, and the order and the limit are of groups', async () => {
    const terms = ['--by', 'bin(id, 10) as "from, on"', '--agg', 'count(shop."a,b"), sum(id) AS total']
    const query = ['--where', 'id < 25', '--sort', 'SUM(id) DESC, 1', '-n', '2', '-f', 'tsv']
    expect(await output(['group', 'o.parquet', ...terms, ...query])).toBe(
      'from, on\t"count(shop.""a,b"")"\ttotal\n10\t8\t145\n20\t3\t110\n',
    )
  })

  test('two columns of one name are refused', async () => {
    const refusal = { code: 2, stderr: expect.stringContaining('named "id"; rename one with AS') }
    expect(await run(['group', 'o.parquet', '--by', 'id, shop.name AS id'])).toMatchObject(refusal)
  })
})

describe.concurrent('stats', () => {
  test('every leaf is profiled, in lists and in the keys of maps too', async () => {
    const fields = [
      struct('s', [column('n', 'int64', { required: true })]),
      list('items', struct('element', [column('price', 'decimalInt32'), list('flags', column('element', 'boolean'))])),
      map('m', column('key', 'string', { required: true }), column('value', 'float64')),
    ]
    const rows = [
      {
        s: { n: 2n ** 60n },
        items: [{ price: 150n, flags: [true, false, true, true] }, null],
        m: [
          ['b', 1],
          ['a', null],
        ],
      },
      { s: null, items: [], m: null },
      { s: { n: 0n }, items: [{ price: 250n, flags: [null] }], m: [['b', 4]] },
    ]
    write('nested.parquet', writeParquet(fields, rows, { rowGroupRows: 2 }))
    const { numRows, columns } = JSON.parse(await output('stats nested.parquet --json'))
    expect(numRows).toBe(3)
    expect(columns.map(Object.values)).toEqual([
      ['s.n', 'int64', 2, 1, 2, '0', String(2n ** 60n), 2 ** 59],
      ['items.price', 'decimal(9, 2)', 2, 1, 2, '1.50', '2.50', 2],
      ['items.flags', 'boolean', 4, 1, 2, false, true, 0.75],
      ['m.key', 'string', 3, 0, 2, 'a', 'b'],
      ['m.value', 'float64', 2, 1, 2, 1, 4, 2.5],
    ])
  })

  test('only a leaf with too many distinct values goes without their count', async () => {
    const rows = Array.from({ length: 2000 }, (_, i) => ({ few: i % 7, many: String(i).padEnd(1000) }))
    write('many.parquet', writeParquet([column('few', 'int32'), column('many', 'string')], rows))
    const { code, stdout, stderr } = await run('stats many.parquet --json --max queryBytes=1_500_000')
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('to count in many;') })
    expect(JSON.parse(stdout).columns.map(({ count, distinct }) => [count, distinct])).toEqual([
      [2000, 7],
      [2000, undefined],
    ])
  })

  test('names and values stay text', async () => {
    write('hostile.parquet', hostileFile())
    const text = await output('stats hostile.parquet')
    expect(text).toContain('\\u001b')
    expect(text).not.toMatch(RAW_CONTROL)
  })
})

test('the words of SQL lead to the commands and flags that do the same', async () => {
  expect((await run('describe o.parquet')).stderr).toContain('Did you mean "schema"?')
  expect((await run('head o.parquet --order-by id')).stderr).toContain('Did you mean --sort?')
  expect((await run('stats o.parquet --format csv')).stderr).toContain('Did you mean --json?')
})

test('convert writes flat TSV, and text options are refused for Arrow', async () => {
  expect(await output('convert o.parquet -f tsv --flatten --no-header -n 2')).toBe(
    '0\tshop 0\t\t[]\n1\tshop 1\t1\t"[""x""]"\n',
  )
  expect(await run('convert o.parquet o.arrow --flatten')).toMatchObject({ code: 2 })
})
