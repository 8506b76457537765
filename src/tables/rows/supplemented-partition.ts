// A row group with the fields that its file cannot give: partition values, defaults, and dates promoted to timestamps.
import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { stepsOf } from '../../common/field-path.ts'
import { countRows } from '../../common/row-ranges.ts'
import type { LeafStatistics, Scalar, StatisticsLookup } from '../../common/statistics.ts'
import { conform } from '../../compute/conform.ts'
import { withLayout } from '../../compute/layout.ts'
import { take } from '../../compute/take.ts'
import { constantStatistics, constantVector } from '../../dataset/constant-values.ts'
import { type Filter, filterPaths } from '../../filter/filter.ts'
import { judge } from '../../filter/judge.ts'
import type {
  Partition,
  PartitionAccess,
  PartitionReader,
  ReadOptions,
  Refinement,
  RunContext,
} from '../../scan/provider.ts'
import { countBits, nullsOf } from '../../vectors/bitmap.ts'
import { dictionaryVector, emptyOrNullVector, fixedVector } from '../../vectors/create.ts'
import { childrenOf, derive } from '../../vectors/parts.ts'
import { spread } from '../../vectors/spread.ts'
import type { StructVector, Vector } from '../../vectors/vector.ts'
import { leafAt } from '../table.ts'
import { scalarOf, ticksPerDay, vectorOf } from './constants.ts'
import { below, type Supplement, type Supplements } from './supplements.ts'
import { WrappedPartition } from './wrapped-partition.ts'

export class SupplementedPartition extends WrappedPartition implements Partition {
  readonly #supplements: Supplements

  constructor(inner: Partition, supplements: Supplements) {
    super(inner, inner.numRows)
    this.#supplements = supplements
  }

  override get unlock(): Partition['unlock'] {
    const { unlock } = this.inner
    return unlock && (fields => unlock(this.#supplements.storedFields(fields)))
  }

  readonly statistics = async (): Promise<StatisticsLookup> => {
    const stored = await this.inner.statistics()
    return path => {
      const supplement = this.#supplements.at(path)
      if (!supplement) return stored(path)
      const { type, value } = supplement
      const wanted = leafAt(this.#supplements.schema, path)?.at(-1)?.type
      if (wanted && value === null) return constantStatistics(null, this.numRows)
      if (!wanted || describeType(wanted) !== describeType(type)) return undefined
      if (value === undefined) return promotedStatistics(stored(path), type)
      const constant = constantStatistics(scalarOf(value, type), this.numRows)
      // A nested constant is null wherever its struct is.
      return path.length === 1 ? constant : { min: constant.min, max: constant.max }
    }
  }

  size(fields: readonly Field[]): { stored: number; decoded: number } {
    return this.inner.size(this.#supplements.storedFields(fields))
  }

  open(context: RunContext): PartitionAccess {
    const access = this.inner.open(context)
    return {
      refine: (filter, fields) => this.#refine(access, filter, fields),
      reader: (fields, options) => this.#reader(access, fields, options),
      ignoredIndexes: async (fields, fetches) =>
        (await access.ignoredIndexes?.(this.#supplements.storedFields(fields), fetches)) ?? [],
      close: () => access.close(),
    }
  }

  /** The file would take a supplemented field for null, so tests of those are decided here or else left open. */
  async #refine(access: PartitionAccess, filter: Filter, fields: readonly Field[]): Promise<Refinement> {
    const statistics = await this.statistics()
    let isWhole = true
    const forFile = (part: Filter): Filter => {
      if (part.kind === 'and' || part.kind === 'or') return { ...part, parts: part.parts.map(forFile) }
      if (!filterPaths(part).some(path => this.#supplements.at(path))) return part
      const verdict = judge(part, statistics)
      isWhole &&= verdict !== 'some'
      return { kind: verdict === 'none' ? 'or' : 'and', parts: [] }
    }
    const refinement = await access.refine(forFile(filter), this.#supplements.storedFields(fields))
    return isWhole ? refinement : { ...refinement, certain: [] }
  }

  #reader(access: PartitionAccess, fields: readonly Field[], options: ReadOptions): PartitionReader {
    const storedFields = this.#supplements.storedFields(fields)
    const reader = access.reader(storedFields, options)
    const supplementsOf = fields.map(({ name }) => below(this.#supplements.all, name))
    // The file's reader keeps to the budget for its own columns only.
    const constantBytes = supplementsOf
      .flat()
      .reduce((sum, { value }) => sum + (value ? String(value).length / 2 : 0), 0)
    return {
      expect: ranges => reader.expect(ranges),
      takesMask: reader.takesMask,
      async read(ranges, maxBytes, mask) {
        const rows = mask ? countBits(mask, countRows(ranges)) : countRows(ranges)
        if (rows > 1 && rows * constantBytes > maxBytes) return Math.max(1, Math.floor(maxBytes / constantBytes))
        const stored = await reader.read(ranges, maxBytes, mask)
        if (typeof stored === 'number') return stored
        let next = 0
        return fields.map(({ name, type }, i) => {
          const own = supplementsOf[i]
          if (storedFields[next]?.name !== name) return repeated(own[0], type, rows, options)
          return supplemented(stored[next++], type, own, options)
        })
      },
    }
  }
}

/** `vector` as one of `type`, with the supplements at and below it put in. */
function supplemented(
  vector: Vector,
  type: DataType,
  supplements: readonly Supplement[],
  options: ReadOptions,
): Vector {
  if (supplements.length === 0) return vector
  if (supplements[0].path.length === 0) return conform(toTimestamps(vector, supplements[0].type), type)
  const steps = stepsOf(type)
  const children = childrenOf(vector).map((child, i) => {
    const [step, field] = steps[i]
    const own = below(supplements, step)
    if (own[0]?.path.length !== 0 || own[0].value === undefined) return supplemented(child, field.type, own, options)
    const { validity, length, nullCount, structOffsets } = vector as StructVector
    const present = repeated(own[0], field.type, length - nullCount, options)
    return validity && !structOffsets ? spread(present, validity, length) : present
  })
  return derive(vector, { type, children })
}

/** A constant, `rows` times, as a vector of `wanted`. */
function repeated({ type, value = null }: Supplement, wanted: DataType, rows: number, options: ReadOptions): Vector {
  if (value === null) return emptyOrNullVector(wanted, rows, options.structLayout === 'compact' ? 'compact' : 'aligned')
  const isDictionary = wanted.kind === 'string' && options.dictionaries !== 'expand'
  if (typeof value === 'string' && !isDictionary)
    return conform(constantVector(type, scalarOf(value, type) as Scalar, rows), wanted)
  const one = withLayout(conform(vectorOf([value], type), wanted), options)
  const zeros = new Int32Array(rows)
  return isDictionary ? dictionaryVector(zeros, one) : take(one, zeros)
}

function toTimestamps(vector: Vector, type: DataType): Vector {
  const dates = withLayout(vector, { dictionaries: 'expand', structLayout: 'any' }).as('date')
  const factor = ticksPerDay(type)
  const values = BigInt64Array.from(dates.values, days => {
    const ticks = BigInt(days) * factor
    if (BigInt.asIntN(64, ticks) === ticks) return ticks
    throw new ParquetError('SCHEMA_MISMATCH', `A date ${days} days from 1970 overflows as ${describeType(type)}`)
  })
  return fixedVector(type, dates.length, values, nullsOf(dates))
}

function promotedStatistics(dates: LeafStatistics | undefined, type: DataType): LeafStatistics | undefined {
  const promoted = (days?: Scalar) => (typeof days === 'number' ? BigInt(days) * ticksPerDay(type) : undefined)
  return dates && { ...dates, min: promoted(dates.min), max: promoted(dates.max) }
}
