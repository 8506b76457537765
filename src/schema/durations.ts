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

/** The units of a file's duration columns, by leaf index. An Arrow schema that is damaged or does not fit gives none. */
export function durationUnitsOf(root: ParquetType, keyValues: ArrowHint): readonly (DurationUnit | undefined)[] {
  const text = keyValues.get(ARROW_SCHEMA_KEY)
  if (!text) return []
  const units: (DurationUnit | undefined)[] = []
  try {
    const framed = Uint8Array.from(atob(text), character => character.charCodeAt(0))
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
  return units.length === leafTypesOf(root).length ? units : []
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
    // A footer may hold any text under any key.
    return undefined
  }
}

/** A copy of a top-level field whose hint has these units. The field itself has its file's hint for good. */
export function fieldWithUnits(field: Field, notes: Parameters<typeof hintWithUnits>[1]): Field {
  return withArrowHint([structuredClone(field)], hintWithUnits(arrowHintOf(field) ?? new Map(), notes))[0]
}
