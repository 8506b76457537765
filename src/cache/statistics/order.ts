import { compareScalars, type Scalar } from '../../common/statistics.ts'
import { ASCENDING, DESCENDING } from '../../kernels/assembly/statistics/layout.ts'

/** Follows one leaf through a whole table, to tell whether it is sorted with its nulls at one end. */
export class OrderTracker {
  #order = ASCENDING | DESCENDING
  #last: Scalar | undefined
  #nullsBefore = false
  #nullsAfter = false

  /** Whether the leaf may still be sorted. Once it is not, callers need not look for an order. */
  get possible(): boolean {
    return this.#order !== 0
  }

  ruleOut(): void {
    this.#order = 0
    this.#last = undefined
  }

  addNulls(): void {
    if (this.#last === undefined) this.#nullsBefore = true
    else if (this.#nullsBefore) this.ruleOut()
    else this.#nullsAfter = true
  }

  /** Notes the next values, which have no null among them and are in `order` among themselves. */
  addValues(min: Scalar, max: Scalar, order: number): void {
    this.#order &= this.#nullsAfter ? 0 : order
    if (this.#last !== undefined) {
      if (compareScalars(this.#last, min) > 0) this.#order &= ~ASCENDING
      if (compareScalars(this.#last, max) < 0) this.#order &= ~DESCENDING
    }
    if (this.possible) this.#last = order & ASCENDING ? max : min
    else this.ruleOut()
  }

  /** The leaf's order. Undefined if it is unsorted, or has a single value, whose order says nothing. */
  result(): { descending: boolean; nullsFirst: boolean } | undefined {
    if (this.#order !== ASCENDING && this.#order !== DESCENDING) return undefined
    return { descending: this.#order === DESCENDING, nullsFirst: this.#nullsBefore }
  }
}
