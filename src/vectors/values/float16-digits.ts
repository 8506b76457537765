// Kept apart from scalars.ts, which every page downloads, since only the command line and the viewer need this.
import { float16FromBits } from './scalars.ts'

/** The number with the fewest digits that reads back as this float16. */
export function shortestFloat16(bits: number): number {
  const value = float16FromBits(bits)
  if (value === 0 || !Number.isFinite(value)) return value
  // The gap to the neighbour nearer zero is never the wider one.
  const halfGap = Math.abs(value - float16FromBits(bits - 1)) / 2
  for (let digits = 1; ; digits++) {
    const rounded = Number(value.toPrecision(digits))
    if (Math.abs(rounded - value) < halfGap) return rounded
  }
}
