// Parquet has no durations. Arrow's writers store one as a plain INT64, and its unit only in the footer's Arrow schema.
import type { Field } from '../common/data-type.ts'
import { type FieldPath, pathKey } from '../common/field-path.ts'
import type { DurationUnit } from '../compute/exact-cast.ts'
import { FlatBufferReader } from '../format/flatbuffers.ts'
import { ARROW_SCHEMA_KEY, type ArrowHint, arrowHintOf, DURATIONS_KEY, withArrowHint } from './arrow-hint.ts'
import { leafTypesOf } from './build.ts'
import type { ParquetType } from './parquet-type.ts'

// Type tags and slot numbers follow Arrow's Schema.fbs and Message.fbs.
const DURATION = 18
const UNITS: readonly DurationUnit[] = ['s', 'ms', 'us', 'ns']

/** An entry for each leaf, which is undefined unless the leaf is a duration. */
export type LeafUnits = readonly (DurationUnit | undefined)[]

/** The Arrow schema that was parsed last. The files of a folder mostly repeat one. */
let last: { readonly text: string; readonly units: LeafUnits } = { text: '', units: [] }

/** The units of a file's leaves. Empty if it has no duration, or an Arrow schema that is damaged or does not fit. */
export function durationUnitsOf(root: ParquetType, keyValues: ArrowHint): LeafUnits {
  const text = keyValues.get(ARROW_SCHEMA_KEY)
  if (!text) return []
  if (text !== last.text) last = { text, units: parseUnits(text) }
  const { units } = last
  return units.length > 0 && units.length === leafTypesOf(root).length ? units : []
}

/** The node's unit, if it is a duration. `units` are those of its file. */
export function unitOf({ type, leaf }: ParquetType, units: LeafUnits): DurationUnit | undefined {
  return leaf && type.kind === 'int64' ? units[leaf.index] : undefined
}

function parseUnits(base64: string): LeafUnits {
  const units: (DurationUnit | undefined)[] = []
  try {
    const framed = arrowSchemaBytes(base64)
    // The message follows its length and, since Arrow 0.15, a marker of four 0xff bytes before that.
    const reader = new FlatBufferReader(framed.subarray(framed[3] === 0xff ? 8 : 4))
    const visit = (field: number): void => {
      const before = units.length
      reader.tables(field, 5, visit)
      if (units.length > before) return
      units.push(reader.byte(field, 2) === DURATION ? UNITS[reader.int16(reader.table(field, 3), 0, 1)] : undefined)
    }
    reader.tables(reader.table(reader.follow(0), 2), 1, visit)
  } catch {
    return []
  }
  return units.some(Boolean) ? units : []
}

/** Decodes the footer's `ARROW:schema` entry. Throws if it is not base64. */
export function arrowSchemaBytes(base64: string): Uint8Array {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  return bytes
}

/** The hint, with the units that a dataset converts its durations to. They prevail over those of its Arrow schema. */
export function hintWithUnits(
  hint: ArrowHint,
  notes: readonly { readonly path: FieldPath; readonly unit?: DurationUnit }[],
): ArrowHint {
  const units = notes.flatMap(({ path, unit }) => (unit ? [[pathKey(path), unit]] : []))
  return units.length > 0 ? new Map([...hint, [DURATIONS_KEY, JSON.stringify(Object.fromEntries(units))]]) : hint
}

/** The unit that `hintWithUnits` recorded for the field at `path`. */
export function convertedUnitOf(hint: ArrowHint | undefined, path: FieldPath): DurationUnit | undefined {
  try {
    const unit = JSON.parse(hint?.get(DURATIONS_KEY) ?? '{}')[pathKey(path)]
    return UNITS.find(known => known === unit)
  } catch {
    // The entry is not JSON, which is no error: a footer may hold any text under any key.
    return undefined
  }
}

/**
 * A copy of a top-level field whose hint has these units. It must be a copy, because a field's hint cannot be replaced.
 */
export function fieldWithUnits(field: Field, notes: Parameters<typeof hintWithUnits>[1]): Field {
  return withArrowHint([structuredClone(field)], hintWithUnits(arrowHintOf(field) ?? new Map(), notes))[0]
}
