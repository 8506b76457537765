import type { Field } from '../common/data-type.ts'
import { badQuery, locate } from '../common/errors.ts'
import { parseObject } from '../common/parse-object.ts'
import { type ArrowHint, arrowHintOf, GEO_KEY } from '../schema/arrow-hint.ts'
import { findByName } from '../schema/find-by-name.ts'
import type { Batch } from '../vectors/batch.ts'
import type { Table } from '../vectors/table.ts'
import type { ValueOptions } from '../vectors/vector.ts'
import { type Geometry, toGeoJSON } from './geojson.ts'
import { encodingsOf, type GeometryEncoding, nativeGeometry } from './native.ts'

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
  /**
   * The column of shapes. Default: GeoParquet's primary column, or else the first of type geometry or geography, the
   * one named `geometry`, or the first that GeoParquet lists.
   */
  geometry?: string
  /** How the column holds its shapes. Default: as its type and the file's GeoParquet metadata say. */
  encoding?: GeometryEncoding
  /** How the other columns become properties. Default: `{ json: true }`. */
  values?: ValueOptions
}

/** Converts each row to a GeoJSON feature. */
export function toFeatures(rows: Batch | Table, options: FeatureOptions = {}): Feature[] {
  if (!Array.isArray(rows?.schema) || typeof rows.column !== 'function') {
    throw badQuery('toFeatures() takes a batch or a table, such as the result of `await scan.toTable()`')
  }
  const field = geometryColumn(rows.schema, options.geometry)
  const { name } = field
  const encoding = encodingOf(field, options.encoding)
  const shapes = rows.column(name).toArray({ json: false })
  const records = rows.toRows(options.values ?? { json: true })
  try {
    return records.map(({ [name]: _, ...properties }, row) => ({
      type: 'Feature',
      geometry:
        encoding === 'WKB' ? toGeoJSON(shapes[row] as Uint8Array | null) : nativeGeometry(shapes[row], encoding),
      properties,
    }))
  } catch (error) {
    throw locate(error, { path: [name] })
  }
}

/** What the footer's `geo` entry says of the file that a field came from. No member has been checked. */
interface GeoMetadata {
  readonly primary_column?: unknown
  readonly columns?: Record<string, { readonly encoding?: unknown } | undefined>
}

/** Parsed once for each footer, since the entry holds whole coordinate reference systems. */
const geoMetadata = new WeakMap<ArrowHint, GeoMetadata>()

function geoMetadataOf(field: Field): GeoMetadata | undefined {
  const hint = arrowHintOf(field)
  if (hint && !geoMetadata.has(hint)) geoMetadata.set(hint, parseObject(hint.get(GEO_KEY)) ?? {})
  return hint && geoMetadata.get(hint)
}

const statedEncodingOf = (field: Field): unknown => geoMetadataOf(field)?.columns?.[field.name]?.encoding

function geometryColumn(schema: readonly Field[], given: string | undefined): Field {
  const candidates = schema.filter(({ type }) => encodingsOf(type).length > 0)
  const byDefault = (): Field | undefined =>
    candidates.find(field => geoMetadataOf(field)?.primary_column === field.name) ??
    candidates.find(({ type }) => type.kind === 'geometry' || type.kind === 'geography') ??
    findByName(candidates, 'geometry') ??
    candidates.find(statedEncodingOf)
  const field = given === undefined ? byDefault() : findByName(candidates, given)
  if (field) return field
  const names = candidates.map(({ name }) => name)
  const advice = names.length > 0 ? `; set the option geometry to one of ${JSON.stringify(names)}` : ''
  throw badQuery(`There is no column of WKB or coordinates named ${JSON.stringify(given ?? 'geometry')}${advice}`)
}

function encodingOf(field: Field, given: GeometryEncoding | undefined): GeometryEncoding {
  const possible = encodingsOf(field.type)
  if (given === undefined && possible.length === 1) return possible[0]
  const encoding = possible.find(known => known === (given ?? statedEncodingOf(field)))
  if (encoding) return encoding
  const choices = possible.map(known => `'${known}'`).join(' or ')
  throw badQuery(`For the column ${JSON.stringify(field.name)}, set the option encoding to ${choices}`)
}
