// How the values of a file's column become those of the dataset's field, where widening alone does not do it.
import { type DataType, describeType } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { canConvert } from '../compute/compatibility.ts'
import {
  castExactly,
  type DurationUnit,
  type ExactConverter,
  isFiner,
  numberConverter,
  numberFamilyOf,
  type StoredNumber,
  unitConverter,
} from '../compute/exact-cast.ts'
import { expand } from '../compute/layout.ts'
import { unifyTypes } from '../compute/unify.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { nullVector } from '../vectors/create.ts'
import { JSON_FORM } from '../vectors/values/form.ts'
import { decimalValue } from '../vectors/values/scalars.ts'
import type { AnyFixedVector } from '../vectors/vector.ts'
import type { Conversion } from './file-view.ts'

/** A stored column, and the dataset's field that it is read as. */
export interface ColumnPair {
  readonly node: ParquetType
  readonly type: DataType
  /** The field's path as users write it. */
  readonly names: readonly string[]
  readonly file: string
  /** Where `type` came from. */
  readonly origin: string
  readonly isRequested: boolean
  readonly isMerged: boolean
  /** The stored unit and the dataset's. Each is undefined where that side is no duration. */
  readonly units: readonly [DurationUnit | undefined, DurationUnit | undefined]
  /** Whether a timestamp's zone flag may be taken for the dataset's. */
  readonly ignoresZone: boolean
  /** Whether an unsigned integer may be read as a signed one that holds only some of its values. */
  readonly takesUnsigned?: boolean
}

/** Undefined where the column has the field's type, or one that widens to it. Children are not looked at. */
export function conversionOf(pair: ColumnPair): Conversion | undefined {
  const { node, type: to } = pair
  const [fromUnit, toUnit] = pair.units
  const from = node.type
  if (pair.takesUnsigned && from.kind.startsWith('uint') && to.kind.startsWith('int')) {
    return checked(pair, numberConverter(from, to), () => schemaAdvice(pair))
  }
  const fromFamily = numberFamilyOf(from)
  const toFamily = to.kind === 'float16' ? undefined : numberFamilyOf(to)
  if (fromUnit && toUnit && fromUnit !== toUnit && toFamily) return durationConversion(pair, fromUnit, toUnit)
  if ('unit' in from && 'unit' in to && from.kind === to.kind) {
    if (from.kind === 'timestamp' && from.utc !== to.utc && !pair.ignoresZone) {
      const cause = 'one has instants and the other wall-clock times in no known time zone'
      return nullsOnly(pair, `${cause}; pass a schema to take the wall-clock times as UTC`)
    }
    if (from.unit === to.unit) return undefined
    return checked(pair, unitConverter(from.unit, to.unit, to), () => wideningAdvice(pair) ?? schemaAdvice(pair))
  }
  if (canConvert(from, to)) return undefined
  if (!fromFamily || !toFamily || fromFamily === toFamily) {
    return nullsOnly(pair, wideningAdvice(pair) ?? placeholderAdvice(pair))
  }
  return checked(pair, numberConverter(from, to), value => wideningAdvice(pair, value) ?? schemaAdvice(pair))
}

function durationConversion(pair: ColumnPair, from: DurationUnit, to: DurationUnit): Conversion {
  const advice = isFiner(from, to) ? 'open with mergeSchemas, and no schema, to read both in the finer unit' : undefined
  const toUnit = unitConverter(from, to, pair.node.type)
  // A requested schema may give a duration any type of number.
  const toType = numberConverter(pair.node.type, pair.type)
  const convert: ExactConverter = value => {
    const count = toUnit(value)
    return count === undefined ? undefined : toType(count)
  }
  return checked(pair, convert, () => advice)
}

/** Converts each value, and fails at the first that the dataset's type does not hold. */
function checked(
  pair: ColumnPair,
  convert: ExactConverter,
  adviceOn: (value: StoredNumber) => string | undefined,
): Conversion {
  const from = pair.node.type
  const refuse = (value: StoredNumber): Error => {
    const text = from.kind === 'decimal' ? decimalValue(value, from.scale, JSON_FORM) : value
    const advice = adviceOn(value)
    return mismatch(pair, `, which cannot hold the value ${text} exactly${advice ? `; ${advice}` : ''}`)
  }
  return {
    bound: convert,
    vector: stored =>
      castExactly(
        (stored.kind === 'dictionary' ? expand(stored) : stored) as AnyFixedVector,
        pair.type,
        convert,
        refuse,
      ),
  }
}

/** Takes nulls, which are the same in every type, and fails at any value. */
function nullsOnly(pair: ColumnPair, advice: string | undefined): Conversion {
  return {
    vector(stored) {
      if (stored.nullCount < stored.length) throw mismatch(pair, advice ? `; ${advice}` : '')
      return nullVector(stored.length)
    },
  }
}

/** Suggests mergeSchemas if it would give another type, and one that holds `value`. */
function wideningAdvice({ node, type, isRequested }: ColumnPair, value?: StoredNumber): string | undefined {
  const wide = isRequested ? undefined : unifyTypes(type, node.type)
  if (!wide || describeType(wide) === describeType(type)) return undefined
  const isChecked = value !== undefined && !canConvert(node.type, wide)
  if (isChecked && numberConverter(node.type, wide)(value) === undefined) return undefined
  return `open with mergeSchemas to read both as ${describeType(wide)}`
}

/** `open` does not look for another type for every column without values, and merging does. */
function placeholderAdvice({ origin, isRequested, isMerged }: ColumnPair): string | undefined {
  return isRequested || isMerged ? undefined : `if it has only nulls in ${origin}, open with mergeSchemas`
}

function schemaAdvice({ node }: ColumnPair): string {
  return `pass a schema that gives the field a type for both, such as ${describeType(node.type)}`
}

function mismatch({ node, type, names, file, origin, units }: ColumnPair, ending: string): ParquetError {
  const [from, to] = [node.type, type].map((own, i) => (units[i] ? `a duration in ${units[i]}` : describeType(own)))
  const reason = `The field ${names.join('.')} is ${from} in ${file}, but ${to} in ${origin}${ending}`
  return new ParquetError('SCHEMA_MISMATCH', reason, { file, path: names })
}

/** The unit that a file gives a field. */
export interface StoredDuration {
  readonly unit: DurationUnit
  readonly file: string
}

/** The error for plain numbers in `file` beside durations of several units, since they could be in any of those. */
export function unknownUnitError(names: readonly string[], file: string, others: StoredDuration[]): ParquetError {
  const units = others.map(other => `in ${other.unit} in ${other.file}`).join(' and ')
  const reason =
    `The field ${names.join('.')} has no unit in ${file}, but is a duration ${units}. ` +
    'Open the files without a unit by themselves'
  return new ParquetError('SCHEMA_MISMATCH', reason, { file, path: names })
}
