// What an Iceberg table's schemas, partitions and delete files do to the rows of its data files.
import { describe, expect, test } from 'vitest'
import { framed, vectorData } from '../../scripts/table-writers/deletion-vectors.mjs'
import { open } from '../../src/index.ts'
import { bucketTest } from '../../src/tables/iceberg/transforms.ts'
import { folderWith } from '../io/support/helpers.ts'
import { hex, littleEndian, utf8 } from '../support/bytes.ts'
import { ENGINES, failure, readRows } from '../support/read.ts'
import { column, list, struct, writeParquet } from '../support/writer.ts'
import { icebergField as field, IcebergWriter, idFile, idsOf, range, withId } from './support/tables.ts'

const ID = field(1, 'id', 'int')
const stored = (id, type, name = `c${id}`) => withId(id, column(name, type))
const structOf = (...fields) => ({ type: 'struct', fields })
const DAY = 86_400_000_000n

/** The folder of a table of one file. */
function folderOf(fields, nodes, rows, { spec, properties, ...entry } = {}) {
  const table = new IcebergWriter(fields, { formatVersion: 3, spec, properties })
  const bytes = writeParquet(nodes, rows, { statistics: true, pageIndex: true, pageRows: 1 })
  return folderWith(table.commit([table.file('data/a.parquet', bytes, rows.length, entry)]).finish())
}

test('the types of format 3 are read', async () => {
  const point = hex('01 01000000 000000000000f03f 0000000000000040')
  const variant = withId(
    4,
    struct('c4', [column('metadata', 'binary', { required: true }), column('value', 'binary', { required: true })]),
  )
  const folder = folderOf(
    [
      field(1, 'at', 'timestamptz_ns'),
      field(2, 'shape', 'geometry(srid:3857)'),
      field(3, 'later', 'unknown'),
      field(4, 'v', 'variant'),
    ],
    [stored(1, 'timestampNs'), stored(2, 'binary'), variant],
    [{ c1: 2n ** 60n + 1n, c2: point, c4: { metadata: hex('010000'), value: hex('0c 05') } }],
  )
  expect((await open(folder)).schema.map(({ type }) => type)).toEqual([
    { kind: 'timestamp', unit: 'ns', utc: true },
    { kind: 'geometry', crs: 'srid:3857' },
    { kind: 'null' },
    { kind: 'variant' },
  ])
  expect(await readRows(folder)).toEqual([{ at: 2n ** 60n + 1n, shape: point, later: null, v: 5 }])
})

test.each([
  ['timestamp', DAY],
  ['timestamp_ns', 1000n * DAY],
])('a date that became a %s is read and pruned as one', async (type, day) => {
  const bounds = { lower_bounds: { 1: littleEndian(-1, 4) }, upper_bounds: { 1: littleEndian(2, 4) } }
  const folder = folderOf([field(1, 'at', type)], [stored(1, 'date')], [{ c1: -1 }, { c1: null }, { c1: 2 }], bounds)
  expect(await readRows(folder)).toEqual([{ at: -day }, { at: null }, { at: 2n * day }])
  expect(await readRows(folder, { where: "at > TIMESTAMP '1970-01-02T12:00:00'" })).toEqual([{ at: 2n * day }])
  const { files } = await (await open(folder)).scan({ where: "at > TIMESTAMP '1970-01-03T00:00:00'" }).explain()
  expect(files.pruned).toBe(1)
})

test('an imported column of unsigned integers is read as the signed type, as far as that holds its values', async () => {
  const folderWithValues = (values: number[]) =>
    folderOf(
      [ID],
      [stored(1, 'uint32')],
      values.map(c1 => ({ c1 })),
    )
  expect(await readRows(folderWithValues([1, 2 ** 31 - 1]), { where: 'id > 1' })).toEqual([{ id: 2 ** 31 - 1 }])
  await expect(readRows(folderWithValues([1, 2 ** 31]))).rejects.toEqual(
    failure('SCHEMA_MISMATCH', 'cannot hold the value 2147483648'),
  )
})

test("a partition value comes before an imported file's column of that name", async () => {
  const mapping = [
    { 'field-id': 1, names: ['id'] },
    { 'field-id': 2, names: ['part'] },
  ]
  const table = new IcebergWriter([ID, field(2, 'part', 'int')], {
    properties: { 'schema.name-mapping.default': JSON.stringify(mapping) },
  })
  const file = (id: number, more?) =>
    table.file(`data/${id}`, writeParquet([column('id', 'int32'), column('part', 'int32')], [{ id, part: 5 }]), 1, more)
  table.commit([file(1)]).setSpec([[2, 'identity', 'int']])
  const folder = folderWith(table.commit([file(2, { partition: [7] })]).finish())
  expect(await readRows(folder)).toEqual([
    { id: 1, part: 5 },
    { id: 2, part: 7 },
  ])
  expect(await readRows(folder, { where: 'part = 7' })).toEqual([{ id: 2, part: 7 }])
})

describe('defaults', () => {
  const withDefault = (id, name, type, value) => field(id, name, type, { 'initial-default': value })
  const item = structOf(field(4, 'old', 'int'), withDefault(5, 'unit', 'string', 'kg'))
  const fields = [
    ID,
    field(2, 'items', { type: 'list', 'element-id': 3, element: item, 'element-required': false }),
    withDefault(6, 'big', 'long', 2n ** 63n - 1n),
    withDefault(7, 'place', structOf(withDefault(8, 'x', 'double', 1.5), field(9, 'y', 'double')), {}),
    withDefault(10, 'tags', { type: 'list', 'element-id': 11, element: 'string' }, ['a', null]),
    withDefault(
      12,
      'scores',
      { type: 'map', 'key-id': 13, key: 'string', 'value-id': 14, value: 'decimal(4,1)' },
      { keys: ['k'], values: ['-1.5'] },
    ),
    field(15, 'unwritten', 'int', { 'write-default': 9 }),
  ]
  const nodes = [stored(1, 'int32'), withId(2, list('c2', struct('element', [stored(4, 'int32')])))]
  const rows = [
    { c1: 1, c2: [{ c4: 1 }, null] },
    { c1: 2, c2: null },
  ]
  const filled = {
    big: 2n ** 63n - 1n,
    place: { x: 1.5, y: null },
    tags: ['a', null],
    scores: [['k', -15n]],
    unwritten: null,
  }

  test.each(ENGINES.flatMap(engine => [{ engine }, { engine, structLayout: 'compact', dictionaries: 'keep' }]))(
    'fill what a file lacks, at any depth, with %j',
    async options => {
      expect(await readRows(folderOf(fields, nodes, rows), options)).toEqual([
        { id: 1, items: [{ old: 1, unit: 'kg' }, null], ...filled },
        { id: 2, items: null, ...filled },
      ])
    },
  )

  test.each([
    ['big > 0 AND id = 2', [2]],
    ['big IS NULL OR id = 1', [1]],
    ["any(items.unit = 'kg')", [1]],
    ['place.x = 1.5 AND place.y IS NULL', [1, 2]],
    ['place IS NULL', []],
    ['id > place.x', [2]],
    ["len(tags) = 2 AND items[0].unit = 'kg'", [1]],
    ["any(tags = 'a') AND id > 1", [2]],
  ])('are what the filter %s sees', async (where, ids) => {
    expect(
      await idsOf(await open(folderOf(fields, nodes, rows)), { where, columns: ['id', 'place.y', 'items.unit'] }),
    ).toEqual(ids)
  })

  test('come after an identity partition and the name mapping', async () => {
    const properties = { 'schema.name-mapping.default': JSON.stringify([{ 'field-id': 1, names: ['other', 'was'] }]) }
    const both = [withDefault(1, 'id', 'int', 9), withDefault(2, 'part', 'string', 'default')]
    const folder = folderOf(both, [column('was', 'int32')], [{ was: 1 }], {
      properties,
      spec: [[2, 'identity', 'string']],
      partition: [null],
    })
    expect(await readRows(folder)).toEqual([{ id: 1, part: null }])
  })

  test('a long default keeps batches within their bytes', async () => {
    const ids = range(0, 50).map(c1 => ({ c1 }))
    const folder = folderOf([ID, withDefault(2, 'text', 'string', 'x'.repeat(1000))], [stored(1, 'int32')], ids)
    const { batches, numRows } = await (await open(folder)).scan({ batchBytes: 10_000 }).toTable()
    expect([numRows, batches.every(batch => batch.numRows <= 10)]).toEqual([50, true])
  })

  test('a required field with neither values nor a default is an error', async () => {
    const folder = folderOf([ID, field(2, 'needed', 'int', { required: true })], [stored(1, 'int32')], [{ c1: 1 }])
    await expect(readRows(folder)).rejects.toEqual(failure('SCHEMA_MISMATCH', 'needed may not be null'))
  })
})

describe('transforms', () => {
  // The values and their hashes are from Appendix B of the Iceberg specification.
  test.each([
    [{ kind: 'int32' }, 34, 2017239379],
    [{ kind: 'decimal', precision: 4, scale: 2 }, 1420n, -500754589],
    [{ kind: 'date' }, 17486, -653330422],
    [{ kind: 'timestamp', unit: 'us' }, 1510871468000001n, -1207196810],
    [{ kind: 'timestamp', unit: 'ns' }, 1510871468000001001n, -1207196810],
    [{ kind: 'string' }, utf8('iceberg'), 1210000089],
    [{ kind: 'uuid' }, hex('f79c3e09-677c-4bbd-a479-3f349cb785e7'), 1488055340],
  ])('a %j is hashed to its bucket', (type, value, hash) => {
    const bucket = (hash & 0x7fffffff) % 1_000_003
    expect([bucket, bucket + 1].map(number => bucketTest('bucket[1000003]', number, number, type)(value))).toEqual([
      true,
      false,
    ])
  })

  test.each([
    ['bucket[16]', 'int', 'int32', 34, 'int', 3, 'x IN (34, 1)', 'x = 1'],
    ['truncate[10]', 'long', 'int64', -1n, 'long', -10, 'x = -1', 'x >= 0'],
    ['truncate[2]', 'string', 'string', '😀é😀', 'string', '😀é', "x > '😀é！'", "x = '😀f'"],
    ['month', 'date', 'date', 59, 'int', 2, "x >= DATE '1970-03-01'", "x < DATE '1970-03-01'"],
    [
      'hour',
      'timestamp_ns',
      'timestampNs',
      7_199_999_999_999n,
      'int',
      1,
      "x > TIMESTAMP '1970-01-01T01:59:59.999999'",
      "x >= TIMESTAMP '1970-01-01T02:00:00'",
    ],
    // The value is one unit too high, as early Java writers had it.
    [
      'year',
      'timestamp',
      'timestampUs',
      -DAY,
      'int',
      0,
      "x < TIMESTAMP '1970-01-01T00:00:00'",
      "x < TIMESTAMP '1969-01-01T00:00:00'",
    ],
    ['day', 'date', 'date', null, 'int', null, 'x IS NULL', 'x IS NOT NULL'],
    ['void', 'int', 'int32', 1, 'int', null, 'x = 1', undefined],
    ['zorder', 'int', 'int32', 1, 'int', 5, 'x = 1', undefined],
  ])('%s of a %s keeps its rows and prunes others', async (transform, type, leaf, x, avro, value, passes, fails) => {
    const folder = folderOf([field(1, 'x', type)], [stored(1, leaf)], [{ c1: x }], {
      spec: [[1, transform, avro]],
      partition: [value],
    })
    expect(await readRows(folder, { where: passes })).toEqual([{ x }])
    const { files } = await (await open(folder)).scan({ where: fails ?? 'x = 2' }).explain()
    expect(files.pruned).toBe(fails ? 1 : 0)
  })
})

describe('deletes', () => {
  const data = (table, name, ids, more?) => table.file(`data/${name}`, idFile(ids), ids.length, more)
  const positions = (table, name, target, rows) => {
    const nodes = [stored(2147483546, 'string', 'file_path'), stored(2147483545, 'int64', 'pos')]
    const bytes = writeParquet(
      nodes,
      rows.map(pos => ({ file_path: target.file_path, pos: BigInt(pos) })),
    )
    return table.file(`data/${name}`, bytes, rows.length, { content: 1 })
  }
  const equality = (table, name, nodes, rows, ids, more?) =>
    table.file(`data/${name}`, writeParquet(nodes, rows), rows.length, { content: 2, equality_ids: ids, ...more })
  const byId = (table, name, ids, more?) =>
    equality(
      table,
      name,
      [stored(1, 'int32')],
      ids.map(c1 => ({ c1 })),
      [1],
      more,
    )
  async function liveIds(table) {
    const dataset = await open(folderWith(table.finish()))
    const ids = await idsOf(dataset, { columns: ['id'] })
    expect(await dataset.scan().count()).toBe(ids.length)
    return ids
  }

  test('by position apply within their own commit, and by equality only to earlier ones', async () => {
    const table = new IcebergWriter([ID])
    table.commit([data(table, 'a', [1, 2, null])])
    const b = data(table, 'b', [1, 3, 4, 5])
    table.commit([b, positions(table, 'p', b, [3, 1]), positions(table, 'q', b, [1]), byId(table, 'e', [1, null])])
    expect(await liveIds(table)).toEqual([2, 1, 4])
  })

  test('a vector replaces position delete files, and joins equality deletes', async () => {
    const table = new IcebergWriter([ID], { formatVersion: 3 })
    const a = data(table, 'a', range(0, 6))
    table.commit([a]).commit([positions(table, 'p', a, [0])])
    const blob = framed(vectorData([2, 3]))
    const where = { content_offset: 4, content_size_in_bytes: blob.length, referenced_data_file: a.file_path }
    const vector = table.file('data/v', Buffer.concat([utf8('PFA1'), blob]), 2, {
      content: 1,
      file_format: 'PUFFIN',
      ...where,
    })
    expect(await liveIds(table.commit([vector, byId(table, 'e', [1, 3, 5])]))).toEqual([0, 4])
  })

  test('by equality keep to their partition, unless their spec has none', async () => {
    const table = new IcebergWriter([ID, field(2, 'part', 'string')], { spec: [[2, 'identity', 'string']] })
    table.commit(['a', 'b'].map((part, i) => data(table, part, [1, 2, 3 + i], { partition: [part] })))
    table.commit([byId(table, 'e', [1], { partition: ['b'] })]).setSpec([])
    // The data files lack the column `part`, so it is matched by their partition value.
    const pairs = equality(
      table,
      'f',
      [stored(1, 'int32'), stored(2, 'string')],
      [
        { c1: 2, c2: 'a' },
        { c1: 4, c2: 'b' },
      ],
      [1, 2],
    )
    expect(await liveIds(table.commit([pairs]))).toEqual([1, 3, 2])
  })

  test('find their partition though its decimal has since become wider', async () => {
    const table = new IcebergWriter([ID, field(2, 'price', 'decimal(9,2)')], { spec: [[2, 'identity', 'bytes']] })
    table.commit([data(table, 'a', [1, 2], { partition: [hex('ff38')] })])
    expect(await liveIds(table.commit([byId(table, 'e', [1], { partition: [hex('ffffff38')] })]))).toEqual([2])
  })

  test('by equality match columns that are nested, promoted or dropped since', async () => {
    const table = new IcebergWriter([ID, field(2, 's', structOf(field(3, 'n', 'int'))), field(4, 'gone', 'binary')])
    const nested = withId(2, struct('c2', [stored(3, 'int32')]))
    const rows = [
      { c1: 1, c2: { c3: 7 } },
      { c1: 2, c2: null },
      { c1: 3, c2: { c3: 8 }, c4: hex('0102') },
      { c1: 4, c2: { c3: 9 }, c4: hex('01') },
    ]
    table.commit([table.file('data/a', writeParquet([stored(1, 'int32'), nested, stored(4, 'binary')], rows), 4)])
    table.commit([
      equality(table, 'e', [nested], [{ c2: { c3: 7 } }, { c2: { c3: null } }], [3]),
      equality(table, 'f', [stored(1, 'int32'), stored(4, 'binary')], [{ c1: 99, c4: hex('0102') }], [4]),
    ])
    expect(
      await liveIds(table.setSchema([ID, field(2, 's', structOf(field(3, 'n', 'long'))), field(5, 'gone', 'string')])),
    ).toEqual([4])
  })

  test('an equality delete file is not read for a data file that its bounds do not meet', async () => {
    const table = new IcebergWriter([ID])
    const metrics = id => ({
      lower_bounds: { 1: littleEndian(id, 4) },
      upper_bounds: { 1: littleEndian(id, 4) },
      null_value_counts: { 1: 0 },
    })
    table.commit([data(table, 'a', [1], metrics(1))]).commit([byId(table, 'e', [2], metrics(2))])
    delete table.files['data/e']
    expect(await liveIds(table)).toEqual([1])
  })

  test('an equality delete file that lacks a column to match by is an error', async () => {
    const table = new IcebergWriter([ID, field(2, 'other', 'int')])
    table.commit([data(table, 'a', [null])]).commit([equality(table, 'e', [stored(2, 'int32')], [{ c2: 1 }], [1])])
    await expect(liveIds(table)).rejects.toEqual(failure('CORRUPT', /lacks the column.*data\/e/))
  })
})
