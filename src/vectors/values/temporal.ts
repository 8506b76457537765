import type { TimeUnit } from '../../common/data-type.ts'
import { cannotHold, type ValueForm } from './form.ts'
import { int64Value } from './scalars.ts'

const MS_PER_DAY = 86_400_000
const MAX_DATE_MS = 8.64e15
/** The Gregorian calendar repeats every 400 years. */
const DAYS_PER_ERA = 146_097

export const UNITS_PER_MS: Record<TimeUnit, number> = { ms: 1, us: 1e3, ns: 1e6 }
const FRACTION_DIGITS: Record<TimeUnit, number> = { ms: 3, us: 6, ns: 9 }

const padded = (value: number, width: number): string => String(value).padStart(width, '0')

/** Formats a day. Years outside 0000 to 9999 have a sign and at least six digits, as in Date's own format. */
function isoDate(days: number): string {
  const eras = Math.floor(days / DAYS_PER_ERA)
  const date = new Date((days - eras * DAYS_PER_ERA) * MS_PER_DAY)
  const year = date.getUTCFullYear() + eras * 400
  const yearText = year >= 0 && year <= 9999 ? padded(year, 4) : (year < 0 ? '-' : '+') + padded(Math.abs(year), 6)
  return `${yearText}-${padded(date.getUTCMonth() + 1, 2)}-${padded(date.getUTCDate(), 2)}`
}

function isoTime(sinceMidnight: number, unit: TimeUnit): string {
  const perSecond = UNITS_PER_MS[unit] * 1000
  const fraction = sinceMidnight % perSecond
  const seconds = (sinceMidnight - fraction) / perSecond
  const clock = `${padded(Math.floor(seconds / 3600), 2)}:${padded(Math.floor(seconds / 60) % 60, 2)}`
  return `${clock}:${padded(seconds % 60, 2)}.${padded(fraction, FRACTION_DIGITS[unit])}`
}

function floorDivide(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value) / divisor
}

export function dateValue(days: number, form: ValueForm): Date | string | number {
  if (form.temporal === 'raw') return days
  if (form.temporal === 'iso') return isoDate(days)
  const ms = days * MS_PER_DAY
  return Math.abs(ms) <= MAX_DATE_MS ? new Date(ms) : nearestDate(ms, isoDate(days), form)
}

/** The first or last Date for a time beyond them, if the form is lenient. */
function nearestDate(ms: number, text: string, form: ValueForm): Date {
  if (form.lenient) return new Date(Math.sign(ms) * MAX_DATE_MS)
  const instead = "'iso' or 'raw', or lenient: true for the nearest Date"
  throw cannotHold(form, 'temporal', `${text}, which is outside the range of Date`, instead)
}

export function timeValue(value: number | bigint, unit: TimeUnit, form: ValueForm): string | number | bigint {
  if (form.temporal !== 'iso') return typeof value === 'bigint' ? int64Value(value, form) : value
  // 24:00:00 is a time of day in SQL.
  if (value >= 0 && value <= MS_PER_DAY * UNITS_PER_MS[unit]) return isoTime(Number(value), unit)
  throw cannotHold(form, 'temporal', `the time ${value} ${unit}, which is not within a day`, "'raw'")
}

export function timestampValue(value: bigint, type: { unit: TimeUnit; utc: boolean }, form: ValueForm): unknown {
  if (form.temporal === 'raw') return int64Value(value, form)
  if (form.temporal === 'iso') return isoTimestamp(value, type.unit, type.utc)
  const ms = Number(floorDivide(value, BigInt(UNITS_PER_MS[type.unit])))
  return Math.abs(ms) <= MAX_DATE_MS ? new Date(ms) : nearestDate(ms, isoTimestamp(value, type.unit, type.utc), form)
}

function isoTimestamp(value: bigint, unit: TimeUnit, utc: boolean): string {
  const perDay = BigInt(MS_PER_DAY * UNITS_PER_MS[unit])
  const days = floorDivide(value, perDay)
  return `${isoDate(Number(days))}T${isoTime(Number(value - days * perDay), unit)}${utc ? 'Z' : ''}`
}

/** The Date of a timestamp given as two 32-bit halves, without a BigInt. Undefined for the few that need one. */
export function dateFromWords(low: number, high: number, unitsPerMs: number): Date | undefined {
  // Long division in two steps, each exact in a double.
  const upper = Math.floor(high / unitsPerMs)
  const rest = (high - upper * unitsPerMs) * 2 ** 32 + (low >>> 0)
  const ms = upper * 2 ** 32 + Math.floor(rest / unitsPerMs)
  return Math.abs(ms) <= MAX_DATE_MS ? new Date(ms) : undefined
}
