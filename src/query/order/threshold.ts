// Turns the worst row that a top-k still holds into a filter, which prunes and tests the rows yet to be read.
import { DEFAULT_LIMITS } from '../../common/limits.ts'
import type { Scalar } from '../../common/statistics.ts'
import { bindFilter } from '../../filter/bind.ts'
import { conjoin, type Filter } from '../../filter/filter.ts'
import type { Literal } from '../../filter/literal.ts'
import { and, col, or, type Predicate } from '../../filter/predicate.ts'
import type { ScanPlan } from '../../scan/plan.ts'
import { getBit } from '../../vectors/bitmap.ts'
import { isBytesVector, type Vector } from '../../vectors/vector.ts'
import type { RowKey } from './keys.ts'

const MAX_TESTED_KEYS = 4

export class Threshold {
  readonly #plan: ScanPlan
  /** The keys that are tested, and the worst row's value in each. */
  readonly #tested: { key: RowKey; value: Literal | null }[] = []
  /** Rows after this position lose a tie in the tested keys. */
  readonly #tiesLoseAfter: number
  readonly #filters: { strict?: Filter; loose?: Filter } = {}

  /** `vectors` hold the keys of the best rows. The last is the worst, at `position`; row `earlier` sorts well before it. */
  constructor(plan: ScanPlan, keys: readonly RowKey[], vectors: readonly Vector[], earlier: number, position: number) {
    this.#plan = plan
    for (const [i, key] of keys.slice(0, MAX_TESTED_KEYS).entries()) {
      if (key.extra) break
      const value = literalAt(vectors[i], vectors[i].length - 1)
      this.#tested.push({ key, value })
      // A tested key is decoded for every row, so the next is tested only if this one leaves many ties.
      if (String(value) !== String(literalAt(vectors[i], earlier))) break
    }
    this.#tiesLoseAfter = this.#tested.length === keys.length ? position : Number.POSITIVE_INFINITY
  }

  /** The plan's filter, and that a row at `position` or after it could take the worst row's place. */
  filterAt(position: number): Filter | undefined {
    const plan = this.#plan
    if (this.#tested.length === 0) return plan.filter
    const kind = position > this.#tiesLoseAfter ? 'strict' : 'loose'
    this.#filters[kind] ??= narrowed(plan, this.#predicate(0, kind === 'loose'))
    return this.#filters[kind]
  }

  #predicate(index: number, tiesPass: boolean): Predicate {
    const { key, value } = this.#tested[index]
    if (index === this.#tested.length - 1) return sortsBefore(key, value, tiesPass)
    return and(sortsBefore(key, value, true), or(sortsBefore(key, value, false), this.#predicate(index + 1, tiesPass)))
  }
}

/** The plan's filter, and that the key sorts no later than a bound from statistics. */
export function filterUpTo(plan: ScanPlan, key: RowKey, bound: Scalar): Filter {
  const { type } = key
  const value = type.kind === 'decimal' ? `${bound}e${-type.scale}` : type.kind === 'boolean' ? bound === 1 : bound
  return narrowed(plan, sortsBefore(key, value, true))
}

function narrowed({ filter, provider }: ScanPlan, predicate: Predicate): Filter {
  return conjoin(filter, bindFilter(predicate, provider.schema, DEFAULT_LIMITS))
}

function sortsBefore({ path, descending, nullsFirst }: RowKey, value: Literal | null, orTies: boolean): Predicate {
  const column = col(path)
  if (value === null && nullsFirst) return orTies ? column.isNull() : or()
  if (value === null) return orTies ? and() : column.isNotNull()
  const test = descending ? column[orTies ? 'gte' : 'gt'](value) : column[orTies ? 'lte' : 'lt'](value)
  return nullsFirst ? or(test, column.isNull()) : test
}

/** A value in a form that a filter converts back exactly. Strings are given as bytes, which need not be UTF-8. */
function literalAt(vector: Vector, row: number): Literal | null {
  if (vector.validity && !getBit(vector.validity, row)) return null
  if (vector.kind === 'dictionary') return literalAt(vector.dictionary, vector.indices[row])
  if (isBytesVector(vector)) return vector.data.subarray(vector.offsets[row], vector.offsets[row + 1])
  return vector.get(row, { int64: 'bigint', decimals: 'string', temporal: 'raw', json: false }) as Literal | null
}
