import { expect, test } from 'vitest'
import { toFeatures } from '../../src/geo/index.ts'
import { BatchCache, open } from '../../src/index.ts'
import { failure } from '../support/read.ts'
import { column, list, struct, writeParquet } from '../support/writer.ts'
import { point, toWkb } from './wkb.ts'

const geo = (primary_column, encodings) => ({
  keyValues: {
    geo: JSON.stringify({
      primary_column,
      columns: Object.fromEntries(Object.entries(encodings).map(([name, encoding]) => [name, { encoding }])),
    }),
  },
})

const shapesOf = async (scan, options?) => toFeatures(await scan.toTable(), options).map(({ geometry }) => geometry)

function native(name, lists, axes = ['x', 'y']) {
  const fields = axes.map(axis => column(axis, 'float64'))
  return lists === 0 ? struct(name, fields) : list(name, native('element', lists - 1, axes))
}

/** GeoJSON's coordinates as a native column's value. */
const stored = part => (typeof part[0] === 'number' ? { x: part[0], y: part[1], z: part[2], m: 9 } : part.map(stored))

const RING = [
  [0, 0],
  [1, 0],
  [0, 1],
  [0, 0],
]

test('the primary column is the default, in a cached table too, and another listed one without it', async () => {
  const row = { geometry: toWkb(point(1, 1)), centre: toWkb(point(2, 2)), entrance: toWkb(point(3, 3)) }
  const fields = Object.keys(row).map(name => column(name, 'binary'))
  const file = writeParquet(fields, [row], geo('centre', { geometry: 'WKB', centre: 'WKB', entrance: 'WKB' }))
  const dataset = await open(file, { values: { json: true } })
  const cached = await new BatchCache({ maxBytes: 2 ** 20 }).import(dataset.scan())
  for (const source of [dataset, cached]) {
    expect(await shapesOf(source.scan())).toEqual([point(2, 2)])
    expect(await shapesOf(source.scan({ columns: ['entrance'] }))).toEqual([point(3, 3)])
  }
})

test.each([
  ['Point', 0, [1, 2]],
  ['LineString', 1, RING],
  ['MultiPoint', 1, RING],
  ['Polygon', 2, [RING]],
  ['MultiLineString', 2, [RING, RING]],
  ['MultiPolygon', 3, [[RING], []]],
])('a native %s is read', async (type, lists, coordinates) => {
  const rows = [{ shape: stored(coordinates) }, { shape: null }]
  const file = writeParquet([native('shape', lists)], rows, geo('shape', { shape: type.toLowerCase() }))
  expect(await shapesOf((await open(file)).scan())).toEqual([{ type, coordinates }, null])
})

test('a native point keeps its z, and is empty where it is NaN', async () => {
  const rows = [stored([1, 2, 3]), stored([Number.NaN, Number.NaN, Number.NaN])].map(geometry => ({ geometry }))
  const file = writeParquet([native('geometry', 0, ['x', 'y', 'z', 'm'])], rows)
  expect((await shapesOf((await open(file)).scan())).map(shape => shape.coordinates)).toEqual([[1, 2, 3], []])
})

test('without metadata, a line is not taken for points', async () => {
  const scan = (await open(writeParquet([native('geometry', 1)], [{ geometry: stored(RING) }]))).scan()
  await expect(shapesOf(scan)).rejects.toEqual(failure('BAD_QUERY', "encoding to 'linestring' or 'multipoint'"))
  expect(await shapesOf(scan, { encoding: 'multipoint' })).toEqual([{ type: 'MultiPoint', coordinates: RING }])
})
