import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { conform } from '../../src/compute/conform.ts'
import { parseFooter } from '../../src/format/footer.ts'
import { BatchCache, open, UNTRUSTED_LIMITS } from '../../src/index.ts'
import { encryptFile } from '../crypto/encrypt.ts'
import { folderWith } from '../io/support/helpers.ts'
import { hex } from '../support/bytes.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'
import { encodeMetadata, encodeValue, isObject, shred, variantColumn } from './encode.ts'

const write = (values, shredding, options) =>
  writeParquet(
    [variantColumn('v', shredding)],
    values.map(value => ({ v: shred(value, shredding) })),
    options,
  )
const valuesOf = async scan => (await scan.toRows()).map(row => row.v)

describe('random variants, shredded at random', () => {
  const key = fc.constantFrom('a', 'b', 'value', '\uffff', '😀')
  const primitive = fc.constantFrom(null, true, false, 1n, 2n, -5n, 1.5, 2, 'x', 'y'.repeat(70))
  const objectOf = inner => fc.dictionary(key, inner, { maxKeys: 4, noNullPrototype: true })
  const nest = inner => fc.oneof(inner, fc.array(inner, { maxLength: 3 }), objectOf(inner), objectOf(inner))
  const values = fc.array(fc.option(nest(nest(primitive)), { nil: undefined, freq: 8 }), {
    minLength: 1,
    maxLength: 24,
    size: 'max',
  })
  const leaf = fc.constantFrom(undefined, 'int64', 'int64', 'string', 'float64', 'boolean')
  const deepen = inner => {
    const object = fc.dictionary(key, inner, { minKeys: 1, maxKeys: 4, noNullPrototype: true })
    return fc.oneof(inner, fc.tuple(inner), object, object)
  }
  const path = fc.array(key, { minLength: 1, maxLength: 2 })
  const cases = fc.record({
    values,
    shredding: deepen(deepen(leaf)),
    paths: fc.array(path, { minLength: 1, maxLength: 3 }),
    tested: path,
    file: fc.record({
      rowGroupRows: fc.constantFrom(1, 3, 100),
      pageRows: fc.constantFrom(1, 100),
      encoding: fc.constant('PLAIN'),
      dictionaries: fc.boolean(),
    }),
    read: fc.record({
      engine: fc.constantFrom('vectorized', 'row'),
      structLayout: fc.constantFrom('aligned', 'compact'),
      dictionaries: fc.constantFrom('expand', 'keep'),
      batchRows: fc.constantFrom(5, 100),
    }),
  })

  function cut(value, paths) {
    if (paths.some(each => each.length === 0)) return value
    if (Array.isArray(value)) return value.map(item => cut(item, paths) ?? null)
    if (!isObject(value)) return undefined
    const below = name => paths.filter(each => each[0] === name).map(each => each.slice(1))
    const entries = Object.keys(value).map(name => [
      name,
      below(name).length > 0 ? cut(value[name], below(name)) : undefined,
    ])
    return Object.fromEntries(entries.filter(([, kept]) => kept !== undefined))
  }

  const isNumber = value => typeof value === 'bigint' || typeof value === 'number'
  const at = (value, keys) => keys.reduce((inner, name) => (isObject(inner) ? inner[name] : undefined), value) ?? null
  const within = (value, keys) => {
    if (Array.isArray(value)) return value.flatMap(item => within(item, keys))
    return keys.length === 0 ? [value] : within(isObject(value) ? value[keys[0]] : undefined, keys.slice(1))
  }

  test('give back the written values, whole, by path and filtered', async () => {
    const property = fc.asyncProperty(cases, async ({ values, shredding, paths, tested, file, read }) => {
      const perColumn = ({ type }) =>
        file.dictionaries && type.element.type !== 'BOOLEAN' ? { encoding: 'RLE_DICTIONARY' } : {}
      const dataset = await open(write(values, shredding, { ...file, perColumn, statistics: true, pageIndex: true }))
      expect(await valuesOf(dataset.scan(read))).toEqual(values.map(value => value ?? null))

      const columns = paths.map(keys => ['v', ...keys])
      const expected = values.map(value => cut(value, paths) ?? null)
      const selected = dataset.scan({ ...read, columns })
      expect(await valuesOf(selected)).toEqual(expected)
      const { chunks } = (await dataset.scan(read).toTable()).column('v')
      expect(chunks.flatMap(chunk => conform(chunk, selected.schema[0].type).toArray())).toEqual(expected)

      const name = ['v', ...tested.map(part => `"${part}"`)].join('.')
      for (const [where, holds] of [
        [`${name} = 2`, value => isNumber(at(value, tested)) && Number(at(value, tested)) === 2],
        [`NOT ${name} > 1`, value => isNumber(at(value, tested)) && at(value, tested) <= 1],
        [`${name} LIKE 'y%'`, value => at(value, tested)?.startsWith?.('y')],
        [`${name} IS NULL`, value => at(value, tested) === null],
        [`${name} IS NOT NULL`, value => at(value, tested) !== null],
        [`${name}[0] = 'x'`, value => Array.isArray(at(value, tested)) && at(value, tested)[0] === 'x'],
        [`any(${name} = true)`, value => within(value, tested).includes(true)],
        ['v IS NULL', value => value === undefined],
      ]) {
        const rows = await valuesOf(dataset.scan({ ...read, columns, where }))
        expect(rows, where).toEqual(expected.filter((_, i) => holds(values[i])))
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 40 })
  })
})

describe('what is fetched', () => {
  const shredding = { user: { id: 'int64', name: 'string' }, page: 'string' }
  const events = Array.from({ length: 400 }, (_, i) => ({
    user: { id: BigInt(i), name: `user ${i}`, age: 30 },
    page: `/page/${i}`,
    extra: 'x'.repeat(50),
  }))

  /** The scan's values, and which chunks it fetched from, as `rowGroup:path`. */
  async function observe(values, options) {
    const bytes = write(values, shredding, { rowGroupRows: 100, pageRows: 10, statistics: true, pageIndex: true })
    const footerLength = Buffer.from(bytes).readUInt32LE(bytes.length - 8)
    const { rowGroups } = parseFooter(bytes.subarray(-8 - footerLength, -8), UNTRUSTED_LIMITS)
    const names = ['metadata', 'value', 'user.value', 'id.value', 'id', 'name.value', 'name', 'page.value', 'page']
    const fetched = {}
    const read = (offset, length) => {
      for (const [group, { columns }] of rowGroups.entries()) {
        for (const [leaf, { dataPageOffset: start, totalCompressedSize: size }] of columns.entries()) {
          const shared = Math.min(offset + length, start + size) - Math.max(offset, start)
          const name = `${group}:${names[leaf]}`
          if (shared > 0) fetched[name] = (fetched[name] ?? 0) + shared / size
        }
      }
      return bytes.subarray(offset, offset + length)
    }
    const dataset = await open({ byteLength: bytes.length, read })
    return { values: await valuesOf(dataset.scan(options)), fetched, chunks: Object.keys(fetched).sort() }
  }

  test('a shredded path reads its own leaves', async () => {
    const { values, chunks } = await observe(events, { columns: ['v.user.id'], limit: 2 })
    expect(values).toEqual([{ user: { id: 0n } }, { user: { id: 1n } }])
    expect(chunks).toEqual(['0:id', '0:id.value', '0:metadata'])
  })

  test('a path that is not shredded reads the nearest value column', async () => {
    const { values, chunks } = await observe(events, { columns: ['v.user.age'], limit: 1 })
    expect(values).toEqual([{ user: { age: 30 } }])
    expect(chunks).toEqual(['0:id.value', '0:metadata', '0:user.value'])
  })

  test('an array where an object is shredded is found in the value column of that level alone', async () => {
    const odd = events.with(150, { user: [{ id: 1n, name: 'a' }, 7n], page: '/' })
    const { values, chunks } = await observe(odd, { columns: ['v.user.id'], batchRows: 20 })
    expect(values).toEqual(events.map((_, i) => ({ user: i === 150 ? [{ id: 1n }, null] : { id: BigInt(i) } })))
    expect(chunks.filter(name => /:(user\.)?value/.test(name))).toEqual(['1:user.value'])
  })

  test('statistics of a shredded path skip row groups and pages', async () => {
    const { values, chunks, fetched } = await observe(events, { columns: ['v.page'], where: 'v.user.id = 250' })
    expect(values).toEqual([{ page: '/page/250' }])
    expect(chunks).toEqual(['2:id', '2:id.value', '2:metadata', '2:page', '2:page.value'])
    expect(fetched['2:id']).toBeCloseTo(0.1)
  })

  test('a row group with a value outside the typed column is read', async () => {
    const { values, chunks } = await observe(events.with(7, { user: { id: 250 } }), {
      columns: ['v.user.id'],
      where: 'v.user.id = 250',
    })
    expect(values).toEqual([{ user: { id: 250 } }, { user: { id: 250n } }])
    expect(new Set(chunks.map(name => name[0]))).toEqual(new Set(['0', '2']))
  })
})

test.each(
  [undefined, { items: [{ price: 'int64', tag: 'string' }] }, { items: { price: 'int64' } }, ['string']].map(
    shredding => ({ shredding }),
  ),
)('a selected path goes through arrays, shredded as %j', async ({ shredding }) => {
  const values = [{ items: [{ price: 1n, tag: 'a' }, { tag: 'b' }, 'c', [{ price: 2n }]], n: 1n }, [{ items: [] }]]
  const dataset = await open(write(values, shredding))
  const cached = await new BatchCache({ maxBytes: 2 ** 20 }).import(dataset.scan())
  for (const source of [dataset, cached]) {
    expect(await valuesOf(source.scan({ columns: ['v.items.price'] }))).toEqual([
      { items: [{ price: 1n }, {}, null, [{ price: 2n }]] },
      [{ items: [] }],
    ])
  }
})

test('paths into an encrypted variant unlock every column that they turn out to need', async () => {
  const values = [
    { user: [{ id: 1n }], page: 'a long name', n: 1n },
    { page: 'another', n: 2n },
  ]
  const clear = write(values, { absent: 'int64', user: { id: 'int64' }, page: 'string' })
  const footerKey = new Uint8Array(16).fill(7)
  const bytes = encryptFile(clear, { footerKey, columnKeys: new Proxy({}, { get: () => 'footer' }) })
  const scan = async options => valuesOf((await open(bytes, { decryption: { footerKey } })).scan(options))
  expect(await scan({ columns: ['v.user.id'] })).toEqual([{ user: [{ id: 1n }] }, {}])
  expect(await scan({ columns: ['v.page'], where: 'v.n = 2' })).toEqual([{ page: 'another' }])
  expect(await scan({ columns: ['v.n'], where: "v.page = 'another'" })).toEqual([{ n: 2n }])
})

test('cached and saved tables select and filter by path', async () => {
  const events = [{ user: { id: 1n, name: 'a' }, page: '/' }, { user: { id: 2n, name: 'b' } }, 5n, undefined]
  const dataset = await open(write(events, { user: { id: 'int64' } }))
  const folder = mkdtempSync(join(tmpdir(), 'variants-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const cache = new BatchCache({ maxBytes: 2 ** 24 })
  for (const columns of [['v'], ['v.user']]) {
    const table = await cache.import(dataset.scan({ columns }))
    await table.save(join(folder, columns[0]))
    for (const source of [table, await cache.load(join(folder, columns[0]))]) {
      expect(source.schema).toEqual(dataset.scan({ columns }).schema)
      expect(await valuesOf(source.scan({ columns: ['v.user.id'] }))).toEqual([
        { user: { id: 1n } },
        { user: { id: 2n } },
        null,
        null,
      ])
      expect(await valuesOf(source.scan({ columns: ['v.user.name'], where: 'v.user.id = 2' }))).toEqual([
        { user: { name: 'b' } },
      ])
      expect(await valuesOf(source.scan({ where: 'v.user.id = 2' }))).toEqual([events[1]])
      expect(await source.scan({ where: 'v.user IS NULL' }).count()).toBe(2)
      expect(await source.scan({ where: 'v IS NULL' }).count()).toBe(1)
    }
  }
})

test('a path that a cached table was imported without is refused, not read as missing', async () => {
  const dataset = await open(write([{ user: { id: 1n, name: 'a' }, items: [{ n: 2n }], page: '/' }], undefined))
  const cache = new BatchCache({ maxBytes: 2 ** 24 })
  const table = await cache.import(dataset.scan({ columns: ['v.user.id', 'v.items.n'] }))
  for (const options of [
    { columns: ['v.page'] },
    { columns: ['v.user.name'] },
    { where: "v.page = '/'" },
    { where: 'v.user.name IS NULL' },
    { where: 'any(v.items.m = 2)' },
  ]) {
    expect(() => table.scan(options)).toThrow(/the variant was cut down to .*user\.id/)
  }
  const where = 'v.items[0].n = 2 AND any(v.items.n = 2) AND v.user IS NOT NULL AND v.user.id.deeper IS NULL'
  expect(await valuesOf(table.scan({ columns: ['v.user'], where }))).toEqual([{ user: { id: 1n } }])
})

test('variants that are cut down differently do not pass for one schema', async () => {
  const folder = folderWith({})
  const dataset = await open(write([{ a: 1n, b: 2n }], undefined))
  const cache = new BatchCache({ maxBytes: 2 ** 24 })
  const batchesOf = async path => (await dataset.scan({ columns: [path] }).toTable()).batches
  for (const other of ['v.b', 'v']) {
    const mixed = [...(await batchesOf('v.a')), ...(await batchesOf(other))]
    await expect(cache.import(mixed)).rejects.toThrow(/differ in their schema/)
  }
  const part = dataset.scan({ columns: ['v.a'] })
  await (await cache.import(part)).save(join(folder, 'a'))
  await expect(cache.load(join(folder, 'a'), { schema: dataset.schema })).rejects.toThrow(/other paths of a variant/)
  expect(await valuesOf((await cache.load(join(folder, 'a'), { schema: part.schema })).scan())).toEqual([{ a: 1n }])
  await cache.dispose()
})

test('variants inside structs, lists and maps, and files that shred differently', async () => {
  const file = shredding => {
    const inner = variantColumn('v', shredding)
    const stored = shred({ a: 1n, b: 'x' }, shredding)
    const fields = [
      struct('s', [inner, column('n', 'int32')]),
      list('l', inner),
      map('m', column('key', 'string', { required: true }), inner),
    ]
    return writeParquet(fields, [{ s: { v: stored, n: 5 }, l: [stored, null], m: [['k', stored]] }, {}], {
      statistics: true,
    })
  }
  const dataset = await open([file({ a: 'int64' }), file(undefined), file({ a: 'string', b: 'string' })])
  const where = "s.v.a = 1 AND s.n = 5 AND any(l.b = 'x') AND m['k'].a = 1"
  const row = { s: { v: { b: 'x' }, n: 5 }, l: [{ a: 1n }, null], m: new Map([['k', { a: 1n, b: 'x' }]]) }
  const scan = dataset.scan({ columns: ['s.v.b', 's.n', 'l.a', 'm'], where })
  expect(await scan.toRows()).toEqual([row, row, row])
  expect(String(await scan.explain())).toContain('s.v.b')
})

test.each([
  ['int8', -3, -3],
  ['int16', -300, -300],
  ['float32', 1.5, 1.5],
  ['binary', hex('00ff'), hex('00ff')],
  ['decimalInt32', -1234n, '-12.34'],
  ['decimalInt64', 10n ** 17n, '10000000000000.0000'],
  ['decimalFixed', -(10n ** 24n), '-10000000000000000000.00000'],
  ['date', 1, new Date('1970-01-02')],
  ['timeUs', 5n, 5n],
  ['timestampUs', 2000n, new Date(2)],
  ['timestampNs', 2_000_000n, new Date(2)],
  ['uuid', 'f24f9b64-81fa-49d1-b74e-8c09a6e31c56', 'f24f9b64-81fa-49d1-b74e-8c09a6e31c56'],
])('a variant shredded as %s', async (type, stored, expected) => {
  const bytes = writeParquet([variantColumn('v', type)], [{ v: { metadata: encodeMetadata([]), typed_value: stored } }])
  expect(await valuesOf((await open(bytes)).scan())).toEqual([expected])
})

test('large objects and arrays get wide headers', async () => {
  const names = Array.from({ length: 300 }, (_, i) => `key${i}`)
  const value = { ...Object.fromEntries(names.map(name => [name, name])), items: names.map(name => name.repeat(50)) }
  expect(await valuesOf((await open(write([value], { items: ['string'] }))).scan())).toEqual([value])
})

test.each([
  ['a primitive in both columns', 'int64', { value: hex('00'), typed_value: 1n }],
  ['an array in both columns', ['int64'], { value: hex('00'), typed_value: [] }],
  ['fields beside a primitive', { a: 'int64' }, { value: hex('04'), typed_value: { a: {} } }],
  ['a key in both places', { a: 'int64' }, { value: encodeValue({ a: 1n }, ['a']), typed_value: { a: {} } }],
  ['a key that the metadata lacks', { b: 'int64' }, { typed_value: { b: { typed_value: 1n } } }],
  ['an unsigned column', 'uint32', { typed_value: 1 }],
  ['a fixed-length column', 'fixedBinary', { typed_value: new Uint8Array(5) }],
  ['bytes cut short', undefined, { value: hex('18 01') }],
])('%s is refused, and other columns still read', async (_, shredding, stored) => {
  const fields = [column('id', 'int32'), variantColumn('v', shredding)]
  const dataset = await open(writeParquet(fields, [{ id: 1, v: { metadata: encodeMetadata(['a']), ...stored } }]))
  await expect(dataset.scan().toTable()).rejects.toMatchObject({
    code: 'CORRUPT',
    location: { rowGroup: 0, path: ['v'] },
  })
  expect(await dataset.scan({ columns: ['id'] }).toRows()).toEqual([{ id: 1 }])
})

test.each([{ shredding: [undefined] }, { shredding: [[['int64']]] }])(
  'limits.variantDepth holds with %j',
  async ({ shredding }) => {
    const bytes = write([[[[1n]]]], shredding)
    expect(await valuesOf((await open(bytes, { limits: { variantDepth: 3 } })).scan())).toEqual([[[[1n]]]])
    for (const columns of [['v'], ['v.a']]) {
      await expect(
        valuesOf((await open(bytes, { limits: { variantDepth: 2 } })).scan({ columns })),
      ).rejects.toMatchObject({
        code: 'LIMIT',
        message: expect.stringContaining('limits.variantDepth'),
      })
    }
  },
)
