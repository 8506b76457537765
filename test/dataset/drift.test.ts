// Folders whose files disagree about their columns, read by every route.
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { toArrow } from '../../src/arrow/index.ts'
import { BatchCache, open, openSplit } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { decimal, LEAF_TYPES } from '../support/leaf-types.ts'
import { failure } from '../support/read.ts'
import { validateVector } from '../support/validate.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'

const OPTIONS = { statistics: true, pageIndex: true, pageRows: 1 }
const UNTYPED = { element: { type: 'INT32', logical: { UNKNOWN: {} } }, dataType: { kind: 'null' } }
const write = (fields, rows, options?) => writeParquet(fields, rows, { ...OPTIONS, ...options })
const single = (type, values, name = 'x', options?) =>
  write(
    [column(name, type)],
    values.map(value => ({ [name]: value })),
    options,
  )
const folderOf = (...files) =>
  folderWith(Object.fromEntries(files.map((file, i) => [`${'abcdefgh'[i]}.parquet`, file])))
const xs = (...values) => values.map(x => ({ x }))
const field = (name, type) => ({ name, type, nullable: true })
const MONEY = decimal('INT64', 10, 2)
const WALL_CLOCK = {
  ...LEAF_TYPES.timestampUs,
  element: { type: 'INT64', logical: { TIMESTAMP: { utc: false, unit: { us: {} } } } },
}

async function rowsOf(scan) {
  const table = await scan.toTable()
  for (const batch of table.batches) for (const { name } of batch.schema) validateVector(batch.column(name))
  return table.toRows({ temporal: 'raw' })
}

const splitsOf = async scan => JSON.parse(JSON.stringify(await scan.splits({ targetBytes: 1 })))

const ROUTES = {
  plain: (dataset, scan) => rowsOf(dataset.scan(scan)),
  unpruned: (dataset, scan) =>
    rowsOf(dataset.scan({ ...scan, pruning: false, engine: 'row', structLayout: 'compact' })),
  workers: (dataset, scan) => rowsOf(dataset.scan({ ...scan, workers: 2, dictionaries: 'keep' })),
  cache: async (dataset, scan) =>
    rowsOf((await new BatchCache({ maxBytes: 2 ** 24 }).import(dataset.scan())).scan(scan)),
  async splits(dataset, scan) {
    const rows = []
    for (const split of await splitsOf(dataset.scan(scan))) rows.push(...(await rowsOf(await openSplit(split))))
    return rows
  },
}

/** `filters` gives the positions in `expected` of the rows that each one keeps. */
async function expectRows(folder, options, expected, filters = {}) {
  const dataset = await open(folder, options)
  for (const [route, read] of Object.entries(ROUTES)) {
    expect(await read(dataset, {}), route).toEqual(expected)
    for (const [where, rows] of Object.entries(filters)) {
      expect(await read(dataset, { where }), `${route}: ${where}`).toEqual(rows.map(row => expected[row]))
    }
  }
}

async function expectRefusal(folder, options, message, scan = {}) {
  const dataset = await open(folder, options)
  for (const [route, read] of Object.entries(ROUTES)) {
    await expect(read(dataset, scan), route).rejects.toEqual(failure('SCHEMA_MISMATCH', message))
  }
}

const MERGED = { mergeSchemas: true }

describe.each([{}, MERGED])('with the options %j', options => {
  test('a name that changes its letter case is one field, at any depth', async () => {
    const file = ([fee, items, sku, by], n) =>
      write(
        [
          column(fee, 'int32'),
          list(items, struct('element', [column(sku, 'string')])),
          map('m', column('key', 'string'), struct('value', [column(by, 'int32')])),
        ],
        [{ [fee]: n, [items]: [{ [sku]: `s${n}` }], m: [['k', { [by]: n }]] }],
      )
    const folder = folderOf(file(['fee', 'items', 'sku', 'by'], 1), file(['Fee', 'ITEMS', 'Sku', 'BY'], 2))
    const row = n => ({ fee: n, items: [{ sku: `s${n}` }], m: new Map([['k', { by: n }]]) })
    await expectRows(folder, options, [row(1), row(2)], {
      'fee = 2': [1],
      'fee IS NULL': [],
      "any(items.sku = 's2')": [1],
    })
  })

  test('names that one file has in two cases stay apart', async () => {
    const both = write([column('x', 'int32'), column('X', 'int32')], [{ x: 1, X: 2 }])
    await expectRows(folderOf(both, single('int32', [3], 'X')), options, [
      { x: 1, X: 2 },
      { x: null, X: 3 },
    ])
  })

  test('integers are read beside doubles', async () => {
    const folder = folderOf(single('float64', [2.5, null]), single('int64', [3n, 2n ** 60n]))
    await expectRows(folder, options, xs(2.5, null, 3, 2 ** 60), { 'x = 3': [2], 'x > 2.75': [2, 3], 'x < 3': [0] })
  })

  test.each(['int32', 'float64', UNTYPED])('a column of %j without values takes the type of the others', async type => {
    const file = (type, x) =>
      write(
        [column('x', type), struct('s', [column('x', type)]), list('l', column('element', type))],
        [{ x, s: { x }, l: [x] }],
      )
    const [empty, text] = [file(type, null), file('string', 'late')]
    const row = x => ({ x, s: { x }, l: [x] })
    await expectRows(folderOf(empty, empty, empty, text, empty), options, [null, null, null, 'late', null].map(row), {
      "x = 'late'": [3],
      's.x IS NULL': [0, 1, 2, 4],
    })
  })

  test('a column without values may stand for a struct', async () => {
    const nested = write([struct('x', [column('y', 'string')])], xs({ y: 'a' }))
    await expectRows(folderOf(single('int32', [null]), nested), options, xs(null, { y: 'a' }), { "x.y = 'a'": [1] })
  })

  test('files without columns are passed over', async () => {
    const folder = folderOf(
      write([], []),
      single(UNTYPED, [], '__index_level_0__'),
      single('int32', [1]),
      write([], []),
    )
    await expectRows(folder, options, xs(1))
  })

  test('timestamps with and without a zone are not mixed', async () => {
    const folder = folderOf(single('timestampUs', [1n]), single(WALL_CLOCK, [2n]))
    await expectRefusal(folder, options, /b\.parquet.*a\.parquet.*time zone; pass a schema/, { where: 'x IS NOT NULL' })
  })

  test('INT96 is read beside timestamps of either kind', async () => {
    const [old, modern] = [single('int96', [1n]), single('timestampUs', [2n])]
    await expectRows(folderOf(old, modern), options, xs(1n, 2n))
    await expectRows(folderOf(modern, old), options, xs(2n, 1n))
  })
})

test('a name that fits two others is refused', async () => {
  const file = (...names) => {
    const fields = names.map(name => column(name, 'int32'))
    const values = Object.fromEntries(names.map(name => [name, 1]))
    return write([...fields, struct('s', fields)], [{ ...values, s: values }])
  }
  const folder = folderOf(file('fee'), file('Fee', 'FEE'))
  await expectRefusal(folder, {}, /b\.parquet has Fee and FEE, but .*a\.parquet has fee/, { where: 'fee = 1' })
  await expect((await open(folder)).scan({ columns: ['s'] }).toRows()).rejects.toThrow('s.Fee and s.FEE')
  expect((await open(folder, MERGED)).schema.map(({ name }) => name)).toEqual(['fee', 's', 'Fee', 'FEE'])
})

test('whole doubles and decimals are read as integers, in lists too', async () => {
  const file = (type, values) => write([list('x', column('element', type))], xs(values), { encoding: 'RLE_DICTIONARY' })
  const folder = folderOf(file('int64', [1n]), file('float64', [2, null]), file(MONEY, [-300n]))
  await expectRows(folder, {}, xs([1n], [2n, null], [-3n]), { 'any(x = 2)': [1], 'any(x < 0)': [2] })
})

test('the statistics of a converted column still prune', async () => {
  const scan = (await open(folderOf(single(MONEY, [150n]), single('int64', [3n]), single('float64', [0.1])))).scan({
    where: 'x > 2',
  })
  const table = await scan.toTable()
  expect([table.toRows(), table.metrics.rowGroupsPruned]).toEqual([xs('3.00'), 2])
})

test('a value that would change is refused, with what to pass', async () => {
  const fraction = folderOf(single('int64', [1n]), single('float64', [2.5]))
  await expectRefusal(fraction, {}, /float64 in .*b\.parquet, but int64 in .*a\.parquet.* 2\.5 .*mergeSchemas/)
  await expectRows(fraction, MERGED, xs(1, 2.5))

  const cents = folderOf(single('int64', [2n ** 62n]), single(MONEY, [250n]))
  await expectRefusal(cents, {}, /b\.parquet.*a\.parquet.* 2\.50 .*mergeSchemas/)
  await expectRows(cents, MERGED, xs(`${2n ** 62n}.00`, '2.50'), { 'x = 2.5': [1] })

  const large = folderOf(single('float64', [1]), single('int64', [2n ** 53n + 1n]))
  for (const options of [{}, MERGED]) await expectRefusal(large, options, /b\.parquet.*a\.parquet.*schema.*int64/)
  await expectRows(large, { schema: [field('x', { kind: 'int64' })] }, xs(1n, 2n ** 53n + 1n))
})

test('nulls fit any type without statistics, and values do not', async () => {
  const bare = values => single('int32', values, 'x', { statistics: false, pageIndex: false })
  await expectRows(folderOf(single('string', ['a']), bare([null])), {}, xs('a', null))
  await expectRefusal(folderOf(single('string', ['a']), bare([null, 1])), {}, /int32 in .*b\.parquet, but string/)
})

test('a file that shares no column is refused, unless the schema is given or merged', async () => {
  const folder = folderOf(single('int32', [1]), single('int32', [2], 'y'))
  await expectRefusal(folder, {}, /b\.parquet shares no column with .*a\.parquet/)
  await expectRows(folder, { schema: [field('x', { kind: 'int32' })] }, xs(1, null))
  await expectRows(folder, MERGED, [
    { x: 1, y: null },
    { x: null, y: 2 },
  ])
})

test('an index that pandas stored does not make two files related', async () => {
  const index = column('__index_level_0__', 'int32')
  const file = (...names) =>
    write([...names.map(name => column(name, 'int32')), index], [{ x: 1, y: 2, __index_level_0__: 0 }])
  await expectRefusal(folderOf(file('x'), file('y')), {}, /b\.parquet shares no column/)
  const rows = [1, null].map(x => ({ x, __index_level_0__: 0 }))
  await expectRows(folderOf(file('x'), file()), {}, rows)
})

test('the error for a first file whose nulls have another type says how to read it', async () => {
  const folder = folderOf(single('string', [null]), single('int64', [5n]))
  await expectRefusal(folder, {}, /if it has only nulls in .*a\.parquet, open with mergeSchemas/)
  await expectRows(folder, MERGED, xs(null, 5n))
})

test('merging makes a field that some file lacks nullable, and names one that has no common type', async () => {
  const file = (name, type, value) =>
    write([struct('s', [column(name, type, { required: true })], { required: true })], [{ s: { [name]: value } }])
  const [{ type, nullable }] = (await open([file('a', 'int32', 1), file('b', 'int32', 1)], MERGED)).schema
  expect([nullable, type.fields]).toEqual([false, ['a', 'b'].map(name => field(name, { kind: 'int32' }))])
  const opening = open(folderOf(file('b', 'int32', 1), file('a', 'int32', 1), file('a', 'string', '')), MERGED)
  await expect(opening).rejects.toThrow(/s\.a differs between .*b\.parquet and .*c\.parquet/)
})

test('a folder named NULL is a null, and a key may change its letter case', async () => {
  const one = single('int32', [1])
  const folder = folderWith({
    'Bay=1/city=Oslo/a.parquet': one,
    'bay=NULL/city=null/a.parquet': one,
    'bay=null/city=NULL/a.parquet': one,
  })
  const rows = [
    { x: 1, Bay: 1, city: 'Oslo' },
    { x: 1, Bay: null, city: 'null' },
    { x: 1, Bay: null, city: null },
  ]
  await expectRows(folder, {}, rows, { 'Bay IS NULL': [1, 2], 'Bay > 0': [0] })
})

test('a schema takes wall-clock times as UTC, and so does a split that has no notes', async () => {
  const folder = folderOf(single('timestampUs', [1n]), single(WALL_CLOCK, [2n]))
  const dataset = await open(folder)
  await expectRows(folder, { schema: dataset.schema }, xs(1n, 2n))
  const [, split] = await splitsOf(dataset.scan())
  delete split.files[0].schemaNotes
  expect(await rowsOf(await openSplit(split))).toEqual(xs(2n))
})

describe('durations', () => {
  const { SECOND, MILLISECOND } = arrow.TimeUnit
  const file = (unit, x) => {
    const duration = new arrow.Field('x', new arrow.Duration(unit), true)
    const schema = new arrow.Schema([new arrow.Field('l', new arrow.List(duration), true), duration])
    const keyValues = { 'ARROW:schema': Buffer.from(arrow.tableToIPC(new arrow.Table(schema))).toString('base64') }
    return write([list('l', column('element', 'int64')), column('x', 'int64')], [row(x)], { keyValues })
  }
  const row = x => ({ l: [x], x })

  test("are converted to the first file's unit", async () => {
    const folder = folderOf(file(MILLISECOND, 1500n), file(SECOND, 2n))
    for (const options of [{}, { schema: (await open(folder)).schema }]) {
      await expectRows(folder, options, [row(1500n), row(2000n)], {
        'x = 2000': [1],
        'x = 2': [],
        'any(l > 1600)': [1],
      })
    }
  })

  test('are converted before they are read as the floats of a requested schema', async () => {
    const folder = folderOf(file(MILLISECOND, 1500n), file(SECOND, 2n))
    await expectRows(folder, { schema: [field('x', { kind: 'float64' })] }, xs(1500, 2000), { 'x > 1600': [1] })
  })

  const plain = x => write([list('l', column('element', 'int64')), column('x', 'int64')], [row(x)])

  test('in one unit are read beside plain numbers, in either order', async () => {
    const [duration, number] = [file(SECOND, 2n), plain(7n)]
    await expectRows(folderOf(duration, number), {}, [row(2n), row(7n)], { 'x = 2': [0] })
    const folder = folderOf(number, duration)
    for (const options of [{}, MERGED, { schema: (await open(folder)).schema }]) {
      await expectRows(folder, options, [row(7n), row(2n)], { 'x = 2': [1] })
    }
  })

  test('in two units are not mixed after a first file of plain numbers', async () => {
    const folder = folderOf(plain(7n), file(SECOND, 2n), file(MILLISECOND, 5n))
    await expectRefusal(folder, {}, /no unit in .*a\.parquet, but is a duration in s in .*b\.parquet and in ms in /)
  })

  test('in two units leave plain numbers in doubt, even when merged', async () => {
    for (const number of [plain(7n), single('float64', [7])]) {
      await expect(open(folderOf(number, file(SECOND, 2n), file(MILLISECOND, 5n)), MERGED)).rejects.toEqual(
        failure('SCHEMA_MISMATCH', /no unit in .*a\.parquet, but is a duration in ms in .*c\.parquet and in s in /),
      )
    }
  })

  test.each([
    ['nulls that pandas typed float64', single('float64', [null]), [null]],
    ['no rows', single('int64', []), []],
  ])('keep their unit after a first file with %s', async (_, first, nulls) => {
    const folder = folderOf(first, file(MILLISECOND, 1500n), file(SECOND, 2n))
    await expectRows(folder, {}, xs(...nulls, 1500n, 2000n))
  })

  test('are merged to the finest unit, which Arrow is told', async () => {
    const folder = folderOf(file(SECOND, 2n), file(MILLISECOND, 1500n))
    await expectRefusal(folder, {}, /duration in ms in .*b\.parquet, but a duration in s in .*a\.parquet.*mergeSchemas/)
    await expectRows(folder, MERGED, [row(2000n), row(1500n)])
    const dataset = await open(folder, MERGED)
    const cached = await new BatchCache({ maxBytes: 2 ** 24 }).import(dataset.scan())
    for (const scan of [dataset.scan(), cached.scan(), await openSplit((await splitsOf(dataset.scan()))[0])]) {
      const { fields } = (await toArrow(scan)).schema
      expect(fields.map(({ type }) => String(type))).toEqual(['List<Duration<MILLISECOND>>', 'Duration<MILLISECOND>'])
    }
  })
})
