/**
 * How many rows to try next, after `rows` rows took `bytes` where only `maxBytes` are allowed. At least one.
 * The answer is a fifth below the proportion, since rows differ in size and each failed try is decoded for nothing.
 */
export function shrunkRowCount(rows: number, bytes: number, maxBytes: number): number {
  return Math.max(1, Math.floor((0.8 * rows * maxBytes) / bytes))
}
