/** Thrown through the decoders to end a batch that has grown too large. The reader always catches it. */
export class OverBudget {}

/** Counts a batch's bytes before they are allocated, so that no number in a file can cause a larger allocation. */
export class ByteBudget {
  spent = 0

  constructor(readonly limit: number) {}

  spend(bytes: number): void {
    this.spent += bytes
    if (this.spent > this.limit) throw new OverBudget()
  }
}

/**
 * How many rows to try next, after `rows` rows took `bytes` where only `maxBytes` are allowed. At least one.
 * The answer is a fifth below the proportion, since rows differ in size and each failed try is decoded for nothing.
 */
export function shrunkRowCount(rows: number, bytes: number, maxBytes: number): number {
  return Math.max(1, Math.floor((0.8 * rows * maxBytes) / bytes))
}
