// Moves finished vectors from Spark's legacy calendar to Parquet's. Loaded only for files that are marked so.
import type { TimeUnit } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { withLayout } from '../compute/layout.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { derive, mapChildren } from '../vectors/parts.ts'
import type { Vector } from '../vectors/vector.ts'
import { dayOf, FIRST_GREGORIAN_DAY, FIRST_STANDARD_TIME_DAY, rebaseDay, TICKS_PER_DAY } from './julian-days.ts'

/** Rebases a vector that was read for `node`. The input is never changed, and is returned when no value is old. */
export function rebaseVector(vector: Vector, node: ParquetType): Vector {
  if (node.leaf) return node.leaf.legacyCalendar ? rebaseLeaf(vector, node) : vector
  if (vector.kind === 'variant') return vector
  // A map without values has one stored child, but two vectors.
  return mapChildren(vector, (child, i) => (i < node.children.length ? rebaseVector(child, node.children[i]) : child))
}

function rebaseLeaf(vector: Vector, node: ParquetType): Vector {
  if (vector.kind === 'dictionary') {
    // Expanding first means that an entry which cannot be rebased matters only to the rows that use it.
    return hasOldValues(vector.dictionary) ? rebaseLeaf(expand(vector), node) : vector
  }
  if (!hasOldValues(vector)) return vector
  if (vector.kind === 'date') return derive(vector, { values: vector.values.map(rebaseDay) })
  const { unit } = node.type as { unit: TimeUnit }
  const ticksPerDay = TICKS_PER_DAY[unit]
  const zone = node.leaf?.legacyCalendar?.zone
  const offsetSeconds = zone === undefined ? undefined : fixedOffsetOf(zone)
  if (offsetSeconds === undefined) {
    const where =
      zone === undefined
        ? 'a time zone that the file does not record'
        : `the time zone ${JSON.stringify(zone.slice(0, 64))}`
    const reason =
      `Spark wrote timestamps from before 1900 in its legacy calendar and in ${where}, whose offsets at that time ` +
      "depend on the writer's Java. Pass rebaseLegacyDates: false to read the stored numbers"
    throw new ParquetError('UNSUPPORTED', reason, { path: node.path })
  }
  const offset = (BigInt(offsetSeconds) * ticksPerDay) / 86_400n
  const values = vector.as('timestamp').values.map(ticks => {
    const day = dayOf(ticks + offset, ticksPerDay)
    return ticks + BigInt(rebaseDay(day) - day) * ticksPerDay
  })
  return derive(vector, { values })
}

function hasOldValues(vector: Vector): boolean {
  if (vector.kind === 'date') return vector.values.some(day => day < FIRST_GREGORIAN_DAY)
  const { values, type } = vector.as('timestamp')
  const firstModern = BigInt(FIRST_STANDARD_TIME_DAY) * TICKS_PER_DAY[(type as { unit: TimeUnit }).unit]
  for (let i = 0; i < values.length; i++) if (values[i] < firstModern) return true
  return false
}

function expand(vector: Vector): Vector {
  return withLayout(vector, { dictionaries: 'expand', structLayout: 'any' })
}

/** Seconds east of Greenwich at which Spark did its rebasing, for a zone that has never had another offset. */
function fixedOffsetOf(zone: string): number | undefined {
  if (/^(Z|UT|(Etc\/)?(UTC|UCT|GMT0?|Greenwich|Universal|Zulu))$/.test(zone)) return 0
  const match = /^(Etc\/GMT|GMT|UTC|UT)?([+-])(\d\d?)(?::?(\d\d))?$/.exec(zone)
  if (!match) return undefined
  const [, prefix, sign, hours, minutes = '0'] = match
  // java.util.TimeZone takes an offset for plain GMT unless it is spelt with "GMT".
  if (!prefix?.endsWith('GMT')) return 0
  const seconds = Number(hours) * 3600 + Number(minutes) * 60
  // The Etc zones count westwards.
  return seconds > 18 * 3600 ? undefined : (sign === '-') === (prefix === 'Etc/GMT') ? seconds : -seconds
}
