// What a Delta table's schema and actions do to the rows of its files.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith, serverWith } from '../io/support/helpers.ts'
import { hex, utf8 } from '../support/bytes.ts'
import { decimal } from '../support/leaf-types.ts'
import { failure } from '../support/read.ts'
import { column, list, map, struct, WRITTEN_FORM, writeParquet } from '../support/writer.ts'
import {
  checkpointFile,
  DeltaWriter,
  deltaStruct,
  deltaField as field,
  idFile,
  idsOf,
  logPath,
  under,
  withId,
} from './support/tables.ts'

const ID = [field('id', 'integer')]

/** Opens a table of one file. */
function tableOf(fields, bytes, { add, ...options } = {}, openOptions?) {
  const table = new DeltaWriter(fields, options)
  return open(folderWith(table.commit([table.add('a.parquet', bytes, add)]).files), openOptions)
}
const rowsOf = async (table, options?) => (await table).scan(options).toRows(WRITTEN_FORM)

describe('column mapping', () => {
  const mapped = (name, type, id) =>
    field(name, type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` })
  const fields = [mapped('a', 'integer', 1), mapped('s', deltaStruct([mapped('new', 'string', 4)]), 2)]
  const mode = mode => ({ features: ['columnMapping'], configuration: { 'delta.columnMapping.mode': mode } })
  const fileOf = (first, second, node = (_id, node) => node) =>
    writeParquet(
      [node(1, column(first, 'int32')), node(2, struct(second, [node(3, column('new', 'string'))]))],
      [{ [first]: 1, [second]: { new: 'dropped' } }, { [first]: 2 }],
    )
  const expected = [
    { a: 1, s: { new: null } },
    { a: 2, s: null },
  ]

  test('by id ignores the names in the file, and refuses a file without ids', async () => {
    expect(await rowsOf(tableOf(fields, fileOf('s', 'a', withId), mode('id')))).toEqual(expected)
    await expect(rowsOf(tableOf(fields, fileOf('col-1', 'col-2'), mode('id')))).rejects.toEqual(
      failure('SCHEMA_MISMATCH', 'no ids'),
    )
  })

  test('by name keeps the nulls of a struct whose stored fields were all dropped', async () => {
    expect(await rowsOf(tableOf(fields, fileOf('col-1', 'col-2'), mode('name')))).toEqual(expected)
  })

  test('counts only if the protocol allows it, and names then match in any case', async () => {
    const [first] = await rowsOf(tableOf(fields, fileOf('A', 's'), { ...mode('name'), features: undefined }))
    expect(first).toEqual({ a: 1, s: { new: 'dropped' } })
  })
})

test('void is null, and a shredded variant is rebuilt though the file does not annotate it', async () => {
  const variant = struct('v', [
    column('metadata', 'binary', { required: true }),
    column('value', 'binary'),
    column('typed_value', 'int32'),
  ])
  const bytes = writeParquet(
    [variant],
    [{ v: { metadata: hex('010000'), typed_value: 7 } }, { v: { metadata: hex('010000'), value: hex('09 6869') } }],
  )
  const table = tableOf([field('v', 'variant'), field('nothing', 'void')], bytes, {
    features: ['variantType', 'variantShredding'],
  })
  expect(await rowsOf(table)).toEqual([
    { v: 7, nothing: null },
    { v: 'hi', nothing: null },
  ])
})

describe('type widening', () => {
  const changed = (name, type, fromType, toType = type) =>
    field(name, type, { 'delta.typeChanges': [{ fromType, toType }] })

  test('reaches into lists and the keys of maps, and filters see the wide values', async () => {
    const fields = [
      changed('d', 'decimal(12,2)', 'integer'),
      changed('f', 'double', 'float'),
      changed('days', { type: 'array', elementType: 'timestamp_ntz' }, 'date', 'timestamp_ntz'),
      changed('m', { type: 'map', keyType: 'long', valueType: 'string' }, 'short', 'long'),
    ]
    const nodes = [
      column('d', 'int32'),
      column('f', 'float32'),
      list('days', column('element', 'date')),
      map('m', column('key', 'int16', { required: true }), column('value', 'string')),
    ]
    const bytes = writeParquet(nodes, [{ d: -3, f: Math.fround(0.7), days: [-1, null], m: [[5, 'x']] }], {
      statistics: true,
      pageIndex: true,
    })
    const stats = { minValues: { d: -3, f: 0.7 }, maxValues: { d: -3, f: 0.7 } }
    const table = tableOf(fields, bytes, { features: ['typeWidening'], add: { stats } })
    const where = "d = -3 AND f < 0.7 AND any(days = TIMESTAMP '1969-12-31T00:00:00')"
    expect(await rowsOf(table, { where })).toEqual([
      { d: -300n, f: Math.fround(0.7), days: [-86_400_000_000n, null], m: [[5n, 'x']] },
    ])
  })

  test('refuses any other change', async () => {
    await expect(tableOf([changed('id', 'integer', 'long')], idFile([1]))).rejects.toEqual(
      failure('UNSUPPORTED', 'from long to integer'),
    )
  })
})

test.each([
  ['binary', '\u0001é', hex('01 c3a9')],
  ['binary', String.raw`\u00FF\u0000`, hex('ff00')],
  ['string', 'null', 'null'],
  ['string', '', null],
  ['long', '-9223372036854775808', -(2n ** 63n)],
  ['decimal(5,2)', '1.5', 150n],
  ['double', '-Infinity', Number.NEGATIVE_INFINITY],
  ['float', 'NaN', Number.NaN],
  ['boolean', 'true', true],
  ['timestamp', '1969-12-31 23:59:59.999999', -1n],
  ['timestamp', '1970-01-01T01:00:00+01:00', 0n],
])('the %s partition value %j is read from the log, whatever the file stores', async (type, text, p) => {
  const bytes = writeParquet([column('id', 'int32'), column('p', 'int32')], [{ id: 1, p: 5 }])
  const table = tableOf([field('p', type), ...ID], bytes, {
    partitionColumns: ['p'],
    add: { partitionValues: { p: text } },
  })
  expect(await rowsOf(table)).toEqual([{ p, id: 1 }])
})

test('a partition value that its type cannot hold is an error', async () => {
  const table = tableOf([field('p', 'byte'), ...ID], idFile([1]), {
    partitionColumns: ['p'],
    add: { partitionValues: { p: '300' } },
  })
  await expect(rowsOf(table)).rejects.toEqual(failure('CORRUPT', /^Delta table .*"300" of p/))
})

describe('statistics', () => {
  const prunes = async (table, where) => (await (await table).scan({ where }).explain()).files.pruned === 1

  test.each([
    [
      'timestamp',
      'timestampUs',
      1999n,
      '1970-01-01T00:00:00.001Z',
      "x > TIMESTAMP '1970-01-01T00:00:00.001998Z'",
      "x > TIMESTAMP '1970-01-01T00:00:00.002Z'",
    ],
    ['string', 'string', 'ab😀', 'ab', "x = 'ab😀'", "x >= 'ac'"],
    ['double', 'float64', Number.NaN, 1, 'x > 5', 'x < 0'],
    ['long', 'int64', 2n ** 60n + 1n, 2 ** 60, `x = ${2n ** 60n + 1n}`, `x = ${2n ** 60n + 2n ** 20n}`],
    [
      'decimal(38,0)',
      decimal('BYTE_ARRAY', 38, 0),
      10n ** 30n + 1n,
      1e30,
      `x = ${10n ** 30n + 1n}`,
      `x = ${10n ** 31n}`,
    ],
  ])(
    'a %s bound that was cut or rounded loses no row, and still prunes',
    async (type, stored, x, bound, passes, fails) => {
      const stats = { numRecords: 1, minValues: { x: bound }, maxValues: { x: bound } }
      const table = tableOf([field('x', type)], writeParquet([column('x', stored)], [{ x }]), { add: { stats } })
      expect(await rowsOf(table, { where: passes })).toEqual([{ x }])
      expect(await prunes(table, fails)).toBe(true)
    },
  )

  test("a checkpoint's typed statistics prune too", async () => {
    const table = new DeltaWriter([field('at', 'timestamp')])
    const bounds = { at: 5_000_000n }
    const add = table.add('a.parquet', writeParquet([column('at', 'timestampUs')], [bounds]), {
      stats_parsed: { minValues: bounds, maxValues: bounds },
    })
    const typed = ['minValues', 'maxValues'].map(name => struct(name, [column('at', 'int96')]))
    table.files[logPath(1, 'checkpoint.parquet')] = checkpointFile(
      [{ protocol: table.protocol }, { metaData: table.metaData }, add],
      typed,
    )
    const dataset = open(folderWith(table.files))
    expect(await prunes(dataset, "at = TIMESTAMP '1970-01-01T00:00:05Z'")).toBe(false)
    expect(await prunes(dataset, "at = TIMESTAMP '1970-01-01T00:00:06Z'")).toBe(true)
  })
})

describe('files outside the table', () => {
  /** A table that only names the file and the deletion vector of another, as a shallow clone does. */
  function cloneOf(root: string) {
    const source = new DeltaWriter(ID)
    source.files['a b.parquet'] = idFile([1, 2, 3])
    const deletionVector = source.deletionVector([1], { root })
    const clone = new DeltaWriter(ID, { features: ['deletionVectors'] })
    return {
      source: source.files,
      clone: clone.commit([clone.add(`${root}/a b.parquet`, undefined, { deletionVector })]).files,
    }
  }

  test('are read only from allowed locations', async () => {
    const folder = folderWith(cloneOf('').source)
    const clone = folderWith(cloneOf(pathToFileURL(folder).href).clone)
    const refusal = failure('UNSUPPORTED', 'lies outside the table')
    await expect(open(clone)).rejects.toEqual(refusal)
    await expect(open(clone, { allowedLocations: [folder.slice(0, -1)] })).rejects.toEqual(refusal)
    expect(await idsOf(await open(clone, { allowedLocations: [folder] }))).toEqual([1, 3])
  })

  test('get no request, and so no credential, unless allowed', async () => {
    const other = await serverWith(under('source', cloneOf('').source))
    const own = await serverWith(under('clone', cloneOf(other.url('source')).clone))
    const headers = { authorization: 'Bearer secret' }
    await expect(open(own.url('clone'), { headers })).rejects.toEqual(failure('UNSUPPORTED', 'allowedLocations'))
    expect(other.requests).toEqual([])
    expect(await idsOf(await open(own.url('clone'), { headers, allowedLocations: [other.url('source/')] }))).toEqual([
      1, 3,
    ])
  })

  test.each(['../secret.parquet', 'a/../../secret.parquet', '%2E%2E/secret.parquet', '..%5Csecret.parquet'])(
    'cannot be reached by %s',
    async path => {
      const table = new DeltaWriter(ID)
      table.commit([table.add('', undefined, { path })])
      const folder = folderWith({ ...under('t', table.files), 'secret.parquet': idFile([1]) })
      await expect(open(join(folder, 't'))).rejects.toEqual(failure('UNSUPPORTED', 'lies outside the table'))
    },
  )

  test('an absolute path into the table needs no leave', async () => {
    const files = {}
    const server = await serverWith(files)
    const { source, clone } = cloneOf(server.url('t'))
    Object.assign(files, under('t', { ...source, ...clone }))
    expect(await idsOf(await open(server.url('t')))).toEqual([1, 3])
  })
})

describe('a table is refused, by name and cause,', () => {
  test.each([
    ['catalogManaged', 'only the catalog knows'],
    ['teleportation', 'teleportation is not supported'],
  ])('for the reader feature %s', async (feature, reason) => {
    await expect(tableOf(ID, idFile([1]), { features: [feature] })).rejects.toEqual(
      failure('UNSUPPORTED', new RegExp(`^Delta table /.*${reason}`)),
    )
  })

  test('for a newer protocol, though older versions can be read', async () => {
    const table = new DeltaWriter(ID).commit([{ protocol: { minReaderVersion: 4 } }])
    const folder = folderWith(table.files)
    await expect(open(folder)).rejects.toEqual(failure('UNSUPPORTED', 'Reader version 4'))
    expect(await idsOf(await open(folder, { version: 0 }))).toEqual([])
  })

  test('for a data file that is missing, or is not the one that the log describes', async () => {
    await expect(rowsOf(tableOf(ID, undefined))).rejects.toEqual(
      failure('IO', /^Delta table .*No such file.*a\.parquet/),
    )
    const table = tableOf(ID, idFile([1, 2]), { add: { stats: { numRecords: 3 } } })
    await expect(rowsOf(table)).rejects.toEqual(failure('CORRUPT', 'has 2 rows, but the table says 3'))
  })

  test('for a deletion vector that is damaged, or reaches past the file', async () => {
    const withVector = (rows, damage) => {
      const table = new DeltaWriter(ID)
      table.commit([table.add('a.parquet', idFile([1, 2]), { deletionVector: table.deletionVector(rows) })])
      damage?.(Object.entries(table.files).find(([path]) => path.endsWith('.bin'))[1])
      return rowsOf(open(folderWith(table.files)))
    }
    await expect(withVector([0], bytes => bytes.set(utf8('x'), bytes.length - 6))).rejects.toEqual(
      failure('CHECKSUM', '.bin'),
    )
    await expect(withVector([2])).rejects.toEqual(failure('CORRUPT', 'deletes row 2 of a file of 2 rows'))
  })
})

test('a requested schema is matched to the names of the table', async () => {
  const schema = [
    { name: 'p', type: { kind: 'int64' }, nullable: true },
    { name: 'id', type: { kind: 'float64' }, nullable: true },
    { name: 'other', type: { kind: 'string' }, nullable: true },
  ]
  const add = { partitionValues: { p: '4' }, stats: { minValues: { id: 1 }, maxValues: { id: 2 } } }
  const table = tableOf([...ID, field('p', 'integer')], idFile([1, 2]), { partitionColumns: ['p'], add }, { schema })
  expect(await rowsOf(table, { where: 'p = 4 AND id > 1.5' })).toEqual([{ p: 4n, id: 2, other: null }])
})
