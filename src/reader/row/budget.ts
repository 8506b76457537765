import { ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'

/** Offsets are signed 32-bit integers. */
const MAX_BATCH_BYTES = 2 ** 31 - 1

/** Counts the decoded bytes of the current row, before they are allocated. */
export class RowBudget {
  bytes = 0
  readonly #limits: Limits
  /** No row may be larger, and so no batch need be. */
  readonly most: number

  constructor(limits: Limits) {
    this.#limits = limits
    this.most = Math.min(limits.rowBytes, MAX_BATCH_BYTES)
  }

  spend(bytes: number): void {
    this.bytes += bytes
    if (this.bytes <= this.most) return
    checkLimit(this.#limits, 'rowBytes', Math.ceil(this.bytes), 'The size of a row so far')
    throw new ParquetError('LIMIT', 'A row of 2 GiB or more does not fit in a batch')
  }
}
