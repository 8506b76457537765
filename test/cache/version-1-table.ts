// The table in fixtures/cache/version-1.intarsia. That file is never written again, so these values must not change.
import { BatchCache } from '../../src/index.ts'
import { variantVector } from '../../src/variant/vector.ts'
import { createBatch } from '../../src/vectors/batch.ts'
import { build, field, listOf, mapOf, structOf } from '../vectors/build.ts'

const bytes = (...values) => Uint8Array.from(values)
const hex = text => Uint8Array.from(Buffer.from(text, 'hex'))
const POINT = hex('0101000000000000000000f03f0000000000000040')

/** Each column has these two values and a null. */
const COLUMNS = {
  nothing: ['null', null, null],
  boolean: ['boolean', false, true],
  int8: ['int8', -128, 127],
  int16: ['int16', -32_768, 32_767],
  int32: ['int32', -(2 ** 31), 2 ** 31 - 1],
  int64: ['int64', -(2n ** 63n), 2n ** 63n - 1n],
  uint8: ['uint8', 0, 255],
  uint16: ['uint16', 0, 65_535],
  uint32: ['uint32', 0, 2 ** 32 - 1],
  uint64: ['uint64', 0n, 2n ** 64n - 1n],
  float16: ['float16', -2, 1],
  float32: ['float32', -Infinity, 1.5],
  float64: ['float64', 0.1, Number.NaN],
  decimal128: [{ kind: 'decimal', precision: 38, scale: 2 }, 1n - 10n ** 38n, 10n ** 38n - 1n],
  decimal256: [{ kind: 'decimal', precision: 76, scale: 10 }, 1n - 10n ** 76n, 10n ** 76n - 1n],
  date: ['date', -1, 20_000],
  timeMs: [{ kind: 'time', unit: 'ms', utc: true }, 0, 86_399_999],
  timeNs: [{ kind: 'time', unit: 'ns', utc: false }, 0n, 86_399_999_999_999n],
  timestamp: [{ kind: 'timestamp', unit: 'us', utc: true }, -1n, 1_700_000_000_000_000n],
  string: ['string', '', 'é'.repeat(200)],
  binary: ['binary', bytes(0), new Uint8Array(257).fill(0xff)],
  fixedBinary: [{ kind: 'fixedBinary', byteWidth: 3 }, bytes(1, 2, 3), bytes(255, 0, 0)],
  uuid: ['uuid', '00000000-0000-4000-8000-000000000001', 'ffffffff-0000-4000-8000-000000000002'],
  interval: ['interval', hex('010000000200000003000000'), hex('0c0000000000000000000000')],
  geometry: [{ kind: 'geometry', crs: 'EPSG:3857' }, POINT, POINT],
  geography: [{ kind: 'geography', algorithm: 'KARNEY' }, POINT, POINT],
  variant: ['variant', 7, 'hi'],
  list: [listOf(listOf('int32')), [], [[1, null], null, []]],
  map: [
    mapOf('string', 'float64'),
    [],
    [
      ['a', 1],
      ['b', null],
    ],
  ],
  struct: [
    structOf({ a: 'int32', inner: structOf({ b: 'string' }) }),
    { a: null, inner: null },
    { a: 5, inner: { b: 'x' } },
  ],
}

export const SCHEMA = [
  field('row', 'int16', false),
  ...Object.entries(COLUMNS).map(([name, [type]]) => field(name, type)),
]

/** Which value each row of each batch takes: the first, the second or null. */
const BATCHES = [
  [0, 2, 1],
  [1, 0, 2, 1],
  [2, 1, 0],
  [2, 2],
  [1, 0],
]

export const ROWS = BATCHES.flat().map((pick, row) => ({
  row,
  ...Object.fromEntries(Object.entries(COLUMNS).map(([name, [, ...values]]) => [name, values[pick] ?? null])),
}))

const HALF_BITS = new Map([
  [-2, 0xc000],
  [1, 0x3c00],
])
const VARIANT_BYTES = new Map([
  [7, bytes(0x0c, 7)],
  ['hi', bytes(0x09, 0x68, 0x69)],
])

function vectorOf(type, values, choose) {
  if (type.kind === 'float16')
    return build(
      type,
      values.map(value => HALF_BITS.get(value) ?? null),
      choose,
    )
  if (type.kind !== 'variant') return build(type, values, choose)
  const value = build(
    'binary',
    values.map(value => VARIANT_BYTES.get(value) ?? null),
  )
  const metadata = build(
    'binary',
    values.map(value => (value === null ? null : bytes(1, 0, 0))),
    choose,
  )
  return variantVector(
    type,
    metadata,
    value,
    value.validity && { validity: value.validity, nullCount: value.nullCount },
  )
}

/** The second and third batches have compact structs and share their dictionaries, and the last has no statistics. */
export async function saveTables(path, longPath) {
  let end = 0
  const batches = BATCHES.map(({ length }, index) => {
    end += length
    const rows = ROWS.slice(end - length, end)
    const choose = () => index === 1 || index === 2
    return createBatch(
      SCHEMA,
      SCHEMA.map(({ name, type }) =>
        vectorOf(
          type,
          rows.map(row => row[name]),
          choose,
        ),
      ),
      length,
    )
  })
  const cache = new BatchCache({ maxBytes: 2 ** 20 })
  await (await cache.import(batches, { statistics: (_batch, index) => index < 4 })).save(path)
  await (
    await cache.import([createBatch([field('n', 'int8')], [build('int8', LONG_COLUMN)], LONG_COLUMN.length)])
  ).save(longPath)
}

/** The column of fixtures/cache/version-1-zones.intarsia: sorted, and long enough for several zones. */
export const LONG_COLUMN = Array.from({ length: 9000 }, (_, row) => (row < 10 ? null : 100 - Math.floor(row / 100)))
