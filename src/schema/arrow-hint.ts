// Keeps a footer's key-value metadata beside the schema, for `intarsia/arrow` and `intarsia/geo`.
import type { Field } from '../common/data-type.ts'
import { leavesOf } from '../common/field-path.ts'

export const ARROW_SCHEMA_KEY = 'ARROW:schema'
/** Present when the schema is that of data given to `fromArrow`, and no Parquet writer came in between. */
export const FROM_ARROW_KEY = 'intarsia:fromArrow'
/** Present when a dataset converts its durations: a JSON object of their units, by path. */
export const DURATIONS_KEY = 'intarsia:durations'
/** GeoParquet's description of the geometry columns. */
export const GEO_KEY = 'geo'

/** A footer's key-value metadata. */
export type ArrowHint = ReadonlyMap<string, string | null>

// The hint of each leaf. Leaves are the keys because a projection rebuilds groups but keeps their leaves, and a side
// table leaves schemas plain data.
const hints = new WeakMap<Field, ArrowHint>()

/** Ties a file's own fields to its footer's metadata, and returns them. A leaf keeps the first hint that it gets. */
export function withArrowHint<Fields extends readonly Field[]>(fields: Fields, keyValues: ArrowHint): Fields {
  if (keyValues.size === 0) return fields
  for (const { field } of leavesOf(fields)) if (!hints.has(field)) hints.set(field, keyValues)
  return fields
}

/** The hint of the file that a top-level field, or a projection of it, came from. */
export function arrowHintOf(field: Field): ArrowHint | undefined {
  for (const leaf of leavesOf([field])) if (hints.has(leaf.field)) return hints.get(leaf.field)
  return undefined
}

/** The key under which the footer holds a CRS, if it is given by reference. */
export function crsKeyOf(crs: string | undefined): string | undefined {
  return crs?.startsWith('projjson:') ? crs.slice('projjson:'.length) : undefined
}

/** The keys of a hint that say something about these fields. */
export function hintKeysOf(fields: readonly Field[]): string[] {
  const crsKeys = leavesOf(fields).flatMap(({ field: { type } }) => ('crs' in type ? (crsKeyOf(type.crs) ?? []) : []))
  return [ARROW_SCHEMA_KEY, FROM_ARROW_KEY, DURATIONS_KEY, GEO_KEY, ...crsKeys]
}
