// GeoParquet's native encodings: a struct of x, y and perhaps z, inside as many lists as GeoJSON has for that geometry.
import type { DataType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import type { Geometry, Position } from './geojson.ts'

/** How a column holds its shapes, as GeoParquet names it. */
export type GeometryEncoding =
  'WKB' | 'point' | 'linestring' | 'polygon' | 'multipoint' | 'multilinestring' | 'multipolygon'

type NativeEncoding = Exclude<GeometryEncoding, 'WKB'>

const LAYOUTS: Record<NativeEncoding, readonly [type: Geometry['type'], lists: number]> = {
  point: ['Point', 0],
  linestring: ['LineString', 1],
  multipoint: ['MultiPoint', 1],
  polygon: ['Polygon', 2],
  multilinestring: ['MultiLineString', 2],
  multipolygon: ['MultiPolygon', 3],
}

/** The encodings that a column of this type can have. Lines and polygons share their types with collections. */
export function encodingsOf(type: DataType): GeometryEncoding[] {
  if (type.kind === 'geometry' || type.kind === 'geography' || type.kind === 'binary') return ['WKB']
  let lists = 0
  let inner: DataType = type
  for (; inner.kind === 'list'; lists++) inner = inner.item.type
  const axes = inner.kind === 'struct' ? inner.fields.filter(field => field.type.kind === 'float64') : []
  if (!['x', 'y'].every(axis => axes.some(({ name }) => name === axis))) return []
  return (Object.keys(LAYOUTS) as NativeEncoding[]).filter(encoding => LAYOUTS[encoding][1] === lists)
}

/** Converts one row's value. M is left out, as it is from WKB. */
export function nativeGeometry(value: unknown, encoding: NativeEncoding): Geometry | null {
  if (value === null) return null
  const [type, lists] = LAYOUTS[encoding]
  const nested = coordinatesOf(value, lists)
  // An empty point is stored as NaNs.
  const isEmpty = (position: unknown): boolean => (position as Position).every(Number.isNaN)
  if (type === 'Point') return { type, coordinates: isEmpty(nested) ? [] : (nested as Position) }
  return { type, coordinates: type === 'MultiPoint' ? nested.filter(point => !isEmpty(point)) : nested } as Geometry
}

function coordinatesOf(value: unknown, lists: number): unknown[] {
  if (value === null) throw corrupt('A geometry has a null part')
  if (lists > 0) return (value as unknown[]).map(part => coordinatesOf(part, lists - 1))
  const { x, y, z } = value as Record<string, number | null | undefined>
  if (x === null || y === null) throw corrupt('A geometry has a null coordinate')
  return typeof z === 'number' ? [x, y, z] : [x, y]
}
