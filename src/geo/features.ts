import type { Field } from '../common/data-type.ts'
import { badQuery, locate } from '../common/errors.ts'
import type { Batch } from '../vectors/batch.ts'
import type { Table } from '../vectors/table.ts'
import type { ValueOptions } from '../vectors/vector.ts'
import { type Geometry, toGeoJSON } from './geojson.ts'

/** One row as a GeoJSON feature. */
export interface Feature {
  /** GeoJSON's tag for a feature. */
  type: 'Feature'
  /** The row's shape, or null where its geometry column is null. */
  geometry: Geometry | null
  /** The row's other columns. */
  properties: Record<string, unknown>
}

/** The options of `toFeatures`. */
export interface FeatureOptions {
  /** The column of WKB. Default: the first of type geometry or geography, or else a binary one named `geometry`. */
  geometry?: string
  /** How the other columns become properties. Default: `{ json: true }`. */
  values?: ValueOptions
}

/** Converts each row to a GeoJSON feature. */
export function toFeatures(rows: Batch | Table, options: FeatureOptions = {}): Feature[] {
  if (!Array.isArray(rows?.schema) || typeof rows.column !== 'function') {
    throw badQuery('toFeatures() takes a batch or a table, such as the result of `await scan.toTable()`')
  }
  const name = geometryColumn(rows.schema, options.geometry)
  const shapes = rows.column(name).toArray() as (Uint8Array | null)[]
  const records = rows.toRows(options.values ?? { json: true })
  try {
    return records.map(({ [name]: _, ...properties }, row) => ({
      type: 'Feature',
      geometry: toGeoJSON(shapes[row]),
      properties,
    }))
  } catch (error) {
    throw locate(error, { path: [name] })
  }
}

function geometryColumn(schema: readonly Field[], given: string | undefined): string {
  const holdsShapes = ({ type }: Field): boolean => type.kind === 'geometry' || type.kind === 'geography'
  const name = given ?? schema.find(holdsShapes)?.name ?? 'geometry'
  const candidates = schema.filter(field => holdsShapes(field) || field.type.kind === 'binary').map(field => field.name)
  if (candidates.includes(name)) return name
  const advice = candidates.length > 0 ? `; set the option geometry to one of ${JSON.stringify(candidates)}` : ''
  throw badQuery(`There is no column of WKB named ${JSON.stringify(name)}${advice}`)
}
