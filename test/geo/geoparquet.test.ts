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

test.each([
  ['Point', 0],
  ['LineString', 1],
  ['Polygon', 2],
  ['MultiPolygon', 3],
])('INTERSECTS keeps the same rows of a native %s as of its WKB', async (type, lists) => {
  const nest = (part, depth) => (depth > 1 ? [nest(part, depth - 1)] : part)
  const coordinatesAt = (x, y) =>
    lists === 0
      ? [x, y]
      : nest(
          RING.map(([dx, dy]) => [x + 30 * dx, y + 10 * dy]),
          lists,
        )
  const shapes = Array.from({ length: 34 }, (_, i) => coordinatesAt(10 * i - 180, ((i * 37) % 120) - 60))
  const rows = [
    ...shapes.map(coordinates => ({ shape: stored(coordinates), wkb: toWkb({ type, coordinates }) })),
    { shape: lists === 0 ? stored([Number.NaN, Number.NaN]) : [], wkb: toWkb({ type: 'MultiPoint', coordinates: [] }) },
    { shape: null, wkb: null },
  ].map((row, id) => ({ id, ...row }))
  const fields = [column('id', 'int32'), native('shape', lists), column('wkb', 'binary')]
  const dataset = await open(
    writeParquet(fields, rows, { rowGroupRows: 6, pageRows: 2, statistics: true, pageIndex: true }),
  )
  const cached = await new BatchCache({ maxBytes: 2 ** 20 }).import(dataset.scan())
  // The first box holds no vertex of a ring, the second crosses the antimeridian, and the third only touches.
  for (const box of ['-165, -58, -160, -55', '140, -90, -170, 90', '-190, -70, -180, -60', '-50, -20, 90, 40']) {
    for (const not of ['', 'NOT ']) {
      const idsOf = (source, name, options?) =>
        source.scan({ columns: ['id'], where: `${not}${name} INTERSECTS BBOX(${box})`, ...options }).toRows()
      const expected = await idsOf(dataset, 'wkb')
      expect(await idsOf(dataset, 'shape'), not + box).toEqual(expected)
      expect(await idsOf(dataset, 'shape', { pruning: false }), not + box).toEqual(expected)
      expect(await idsOf(cached, 'shape'), not + box).toEqual(expected)
    }
  }
  const corner = await dataset.scan({ columns: ['id'], where: 'shape INTERSECTS BBOX(-190, -70, -180, -60)' }).toTable()
  expect([corner.toRows(), corner.metrics.rowGroupsPruned]).toEqual([[{ id: 0 }], 5])
  expect(() => dataset.scan({ where: 'shape INTERSECTS SPHERICAL BBOX(0, 0, 1, 1)' })).toThrow(/Cannot filter shape/)
})
