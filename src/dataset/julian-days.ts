// The arithmetic of rebasing, for values and for their statistics. schema/legacy-calendar.ts says when it is needed.

/** 1582-10-15. From this day on the calendars agree. */
export const FIRST_GREGORIAN_DAY = -141_427
/** 1900-01-01. Before it, Java's old and new time zone rules differ too. */
export const FIRST_STANDARD_TIME_DAY = -25_567
export const TICKS_PER_DAY = { ms: 86_400_000n, us: 86_400_000_000n, ns: 86_400_000_000_000n }

/** Moves a day to the Gregorian calendar, keeping order. A 29 February that only the Julian one has becomes 1 March. */
export function rebaseDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return day
  // A Julian century is 36,525 days. Counted from Julian 0000-03-01, each ends with a leap day that the Gregorian
  // calendar has only one time in four; in the third century the two calendars coincide.
  const centuries = Math.floor((day + 719_470) / 36_525)
  return day + 2 - centuries + Math.floor(centuries / 4)
}

/** The day in which a timestamp falls. */
export function dayOf(ticks: bigint, ticksPerDay: bigint): number {
  return Number(ticks / ticksPerDay) - (ticks % ticksPerDay < 0n ? 1 : 0)
}
