import { badQuery, corrupt, ParquetError } from '../common/errors.ts'
import { COLLECTION, LINE, POINT, POLYGON, WkbReader } from './wkb.ts'

/** A GeoJSON position: x, y and perhaps z. */
export type Position = number[]

type SimpleGeometry<Type, Coordinates> = {
  /** The kind of geometry, as GeoJSON names it. */
  type: Type
  /** The positions, nested as GeoJSON lays them out for this type. An empty geometry has none. */
  coordinates: Coordinates
}

/** A GeoJSON geometry. */
export type Geometry =
  | SimpleGeometry<'Point', Position>
  | SimpleGeometry<'LineString', Position[]>
  | SimpleGeometry<'Polygon', Position[][]>
  | SimpleGeometry<'MultiPoint', Position[]>
  | SimpleGeometry<'MultiLineString', Position[][]>
  | SimpleGeometry<'MultiPolygon', Position[][][]>
  | {
      /** The kind of geometry, as GeoJSON names it. */
      type: 'GeometryCollection'
      /** The members of the collection. */
      geometries: Geometry[]
    }

const NAMES = ['', 'Point', 'LineString', 'Polygon', 'MultiPoint', 'MultiLineString', 'MultiPolygon']
const MAX_NESTING = 64

/** Converts WKB to GeoJSON. Coordinates are as stored, whatever the CRS; M, which GeoJSON lacks, is left out. */
export function toGeoJSON(wkb: Uint8Array): Geometry
/** Converts WKB to a GeoJSON geometry, and null to null. */
export function toGeoJSON(wkb: Uint8Array | null): Geometry | null
export function toGeoJSON(wkb: Uint8Array | null): Geometry | null {
  if (wkb === null) return null
  if (!ArrayBuffer.isView(wkb)) throw badQuery(`toGeoJSON() takes WKB in a Uint8Array, not ${typeof wkb}`)
  const reader = new WkbReader(new DataView(wkb.buffer, wkb.byteOffset, wkb.byteLength), 0, wkb.byteLength)
  return readGeometry(reader, 0)
}

function readGeometry(reader: WkbReader, depth: number): Geometry {
  if (depth > MAX_NESTING) throw new ParquetError('LIMIT', `Geometry collections nest more than ${MAX_NESTING} deep`)
  const type = reader.header()
  if (type === COLLECTION) {
    return { type: 'GeometryCollection', geometries: repeat(reader, () => readGeometry(reader, depth + 1)) }
  }
  return { type: NAMES[type], coordinates: readCoordinates(reader, type) } as Geometry
}

function readCoordinates(reader: WkbReader, type: number): unknown[] {
  if (type === POINT) {
    const [position] = readPositions(reader, type)
    // WKB has no other way to write an empty point.
    return position.every(Number.isNaN) ? [] : position
  }
  if (type === LINE) return readPositions(reader, type)
  if (type === POLYGON) return repeat(reader, () => readPositions(reader, type))
  const partType = type - POLYGON
  const parts = repeat(reader, () => {
    if (reader.header() !== partType) throw corrupt(`A WKB ${NAMES[type]} has a part that is not a ${NAMES[partType]}`)
    return readCoordinates(reader, partType)
  })
  return partType === POINT ? parts.filter(position => position.length > 0) : parts
}

function readPositions(reader: WkbReader, type: number): Position[] {
  const positions: Position[] = []
  for (let vertex = reader.vertices(type); vertex < reader.at; vertex += reader.stride) {
    const x = reader.coordinate(vertex, 0)
    const y = reader.coordinate(vertex, 1)
    positions.push(reader.hasZ ? [x, y, reader.coordinate(vertex, 2)] : [x, y])
  }
  return positions
}

/** Reads a count, then that many items. The array grows as they are read, so a false count allocates nothing. */
function repeat<Item>(reader: WkbReader, read: () => Item): Item[] {
  const items: Item[] = []
  for (let left = reader.count(); left > 0; left--) items.push(read())
  return items
}
