// Reads numbers, dates and times without rounding. Each reader gives undefined for text that is not of its kind.

/** `digits` × 10^`exponent`. Dates and timestamps count seconds since 1970, and times seconds since midnight. */
export interface ExactNumber {
  readonly digits: bigint
  readonly exponent: number
}

/** No column holds a number of this many digits, so a larger exponent would change no answer. */
const MAX_MAGNITUDE = 400

export function readNumber(text: string): ExactNumber | undefined {
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text)
  if (!match) return undefined
  const [, sign, whole, fraction = '', power = '0'] = match
  const exponent = Math.min(MAX_MAGNITUDE, Math.max(-MAX_MAGNITUDE - text.length, Number(power) - fraction.length))
  return { digits: BigInt(`${sign}${whole}${fraction}`), exponent }
}

export function readDate(text: string): ExactNumber | undefined {
  const match = /^([+-]?\d{4,12})-(\d\d)-(\d\d)$/.exec(text)
  if (!match) return undefined
  const [year, month, day] = match.slice(1).map(Number)
  // The calendar repeats every 400 years, or 146,097 days, which brings any year within the reach of Date.
  const cycles = Math.floor(year / 400) - 5
  const date = new Date(Date.UTC(year - cycles * 400, month - 1, day))
  if (date.getUTCMonth() !== month - 1) return undefined
  return { digits: BigInt(date.getTime() / 86_400_000 + cycles * 146_097) * 86_400n, exponent: 0 }
}

export function readTime(text: string): ExactNumber | undefined {
  const match = /^([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?Z?$/.exec(text)
  if (!match) return undefined
  const [, hours, minutes, seconds = '0', fraction = ''] = match
  const whole = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)
  if (whole + Number(`0.${fraction}`) > 86_400) return undefined
  return { digits: BigInt(`${whole}${fraction}`), exponent: -fraction.length }
}

/** A date, then optionally a time after `T` or a space, then optionally `Z` or an offset. No zone means UTC. */
export function readTimestamp(text: string): ExactNumber | undefined {
  const match = /^([+-]?[\d-]+)(?:[T ]([\d:.]+) ?(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i.exec(text)
  if (!match) return undefined
  const [, dateText, timeText = '00:00', sign, hours = '0', minutes = '0'] = match
  const date = readDate(dateText)
  const time = readTime(timeText)
  if (!date || !time) return undefined
  const offset = (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes))
  const digits = (date.digits - BigInt(offset)) * 10n ** BigInt(-time.exponent) + time.digits
  return { digits, exponent: time.exponent }
}
