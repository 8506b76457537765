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
  /** The stored unit and the dataset's, for a duration. */
  readonly units?: readonly [DurationUnit, DurationUnit]
  /** Whether a timestamp's zone flag may be taken for the dataset's. */
  readonly ignoresZone: boolean
}

/** Undefined where the column has the field's type, or one that widens to it. Children are not looked at. */
export function conversionOf(pair: ColumnPair): Conversion | undefined {
  const { node, type: to, units } = pair
  const from = node.type
  const toFamily = to.kind === 'float16' ? undefined : numberFamilyOf(to)
  if (units && units[0] !== units[1] && toFamily) {
    const advice = isFiner(...units)
      ? 'open with mergeSchemas, and no schema, to read both in the finer unit'
      : undefined
    const described = units.map(unit => `a duration in ${unit}`)
    const toUnit = unitConverter(...units, from)
    // A requested schema may give a duration any type of number.
    const toType = numberConverter(from, to)
    const convert: ExactConverter = value => {
      const count = toUnit(value)
      return count === undefined ? undefined : toType(count)
    }
    return checked(pair, convert, () => advice, described)
  }
  if ('unit' in from && 'unit' in to && from.kind === to.kind) {
    if (from.kind === 'timestamp' && from.utc !== to.utc && !pair.ignoresZone) {
      const cause = 'one has instants and the other wall-clock times in no known time zone'
      return nullsOnly(pair, `${cause}; pass a schema to take the wall-clock times as UTC`)
    }
    if (from.unit === to.unit) return undefined
    return checked(pair, unitConverter(from.unit, to.unit, to), () => wideningAdvice(pair) ?? schemaAdvice(pair))
  }
  if (canConvert(from, to)) return undefined
  const fromFamily = numberFamilyOf(from)
  if (!fromFamily || !toFamily || fromFamily === toFamily) return nullsOnly(pair, wideningAdvice(pair))
  return checked(pair, numberConverter(from, to), value => wideningAdvice(pair, value) ?? schemaAdvice(pair))
}

/** Converts each value, and fails at the first that the dataset's type does not hold. */
function checked(
  pair: ColumnPair,
  convert: ExactConverter,
  adviceOn: (value: StoredNumber) => string | undefined,
  described?: readonly string[],
): Conversion {
  const from = pair.node.type
  const refuse = (value: StoredNumber): Error => {
    const text = from.kind === 'decimal' ? decimalValue(value, from.scale, JSON_FORM) : value
    const advice = adviceOn(value)
    return mismatch(pair, `, which cannot hold the value ${text} exactly${advice ? `; ${advice}` : ''}`, described)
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

function schemaAdvice({ node }: ColumnPair): string {
  return `pass a schema that gives the field a type for both, such as ${describeType(node.type)}`
}

function mismatch(
  { node, type, names, file, origin }: ColumnPair,
  ending: string,
  [from, to]: readonly string[] = [node.type, type].map(describeType),
): ParquetError {
  const reason = `The field ${names.join('.')} is ${from} in ${file}, but ${to} in ${origin}${ending}`
  return new ParquetError('SCHEMA_MISMATCH', reason, { file, path: names })
}
