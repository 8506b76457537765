// Values whose text is plain ASCII, without quotes: the part that JSON, CSV and tables share.
import { byteWidthOf, type DataType, type TimeUnit } from '../../common/data-type.ts'
import { getBit } from '../../vectors/bitmap.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import { shortestFloat16 } from '../../vectors/values/float16-digits.ts'
import { JSON_FORM } from '../../vectors/values/form.ts'
import { decimalValue, shortestFloat32, unscaledAt, uuidText } from '../../vectors/values/scalars.ts'
import { dateValue, timestampValue, timeValue, UNITS_PER_MS } from '../../vectors/values/temporal.ts'
import type { AnyBytesVector, AnyFixedVector, FixedVector } from '../../vectors/vector.ts'
import { writeDigits, writeDouble, writeInteger } from './numbers.ts'
import type { OutputBuffer, ValueWriter } from './output-buffer.ts'
import type { ValueStyle } from './vector-writers.ts'

type ScalarVector = AnyFixedVector | Exclude<AnyBytesVector, { kind: 'string' }>

const SECONDS_PER_DAY = 86_400
const COLON = 0x3a

/** Returns a writer for the vector's non-null slots. */
export function scalarWriter(vector: ScalarVector, { isoIntervals }: ValueStyle): ValueWriter {
  if (vector.kind === 'interval' && isoIntervals) return (out, slot) => out.ascii(intervalText(vector.values, slot))
  switch (vector.kind) {
    case 'boolean':
      return (out, slot) => out.ascii(getBit(vector.values, slot) ? 'true' : 'false')
    case 'int8':
    case 'int16':
    case 'int32':
    case 'uint8':
    case 'uint16':
    case 'uint32': {
      const { values } = vector
      return (out, slot) => writeInteger(out, values[slot])
    }
    case 'int64':
    case 'uint64':
      return int64Writer(vector)
    case 'float16':
      return (out, slot) => writeDouble(out, shortestFloat16(vector.values[slot]))
    case 'float32':
      return (out, slot) => writeDouble(out, shortestFloat32(vector.values[slot]))
    case 'float64':
      return (out, slot) => writeDouble(out, vector.values[slot])
    case 'decimal': {
      const { scale } = vector.type as Extract<DataType, { kind: 'decimal' }>
      const limbs = byteWidthOf(vector.type) / 8
      return (out, slot) =>
        out.ascii(decimalValue(unscaledAt(vector.values, slot * limbs, limbs), scale, JSON_FORM) as string)
    }
    case 'uuid':
      return (out, slot) => out.ascii(uuidText(vector.values, slot * 16))
    case 'date': {
      const dateText = dateTexts()
      return (out, slot) => out.ascii(dateText(vector.values[slot]))
    }
    case 'time': {
      const { unit } = vector.type as { unit: TimeUnit }
      return (out, slot) => out.ascii(timeText(vector.values[slot], unit))
    }
    case 'timestamp':
      return timestampWriter(vector)
    case 'fixedBinary':
    case 'interval': {
      const width = byteWidthOf(vector.type)
      return (out, slot) => writeBase64(out, vector.values, slot * width, (slot + 1) * width)
    }
    default:
      return (out, slot) => writeBase64(out, vector.data, vector.offsets[slot], vector.offsets[slot + 1])
  }
}

/** A time as ISO text. One outside the day has no clock form, and is written as the number that is stored. */
export function timeText(value: number | bigint, unit: TimeUnit): string {
  const isWithinDay = value >= 0 && value <= SECONDS_PER_DAY * 1000 * UNITS_PER_MS[unit]
  return String(isWithinDay ? timeValue(value, unit, JSON_FORM) : value)
}

/** An ISO 8601 duration. Months, days and time stay apart as they are stored, since a day is not always 24 hours. */
function intervalText(values: Uint8Array, slot: number): string {
  const view = new DataView(values.buffer, values.byteOffset + 12 * slot, 12)
  const [months, days, ms] = [0, 4, 8].map(at => view.getUint32(at, true))
  const part = (count: number, unit: string): string => (count > 0 ? count + unit : '')
  const date = part(Math.floor(months / 12), 'Y') + part(months % 12, 'M') + part(days, 'D')
  const time =
    part(Math.floor(ms / 3_600_000), 'H') + part(Math.floor(ms / 60_000) % 60, 'M') + part((ms % 60_000) / 1000, 'S')
  return time || !date ? `P${date}T${time || '0S'}` : `P${date}`
}

function int64Writer({ kind, values }: FixedVector<'int64'> | FixedVector<'uint64'>): ValueWriter {
  const words = viewAs(Int32Array, values)
  const leastHigh = kind === 'int64' ? -(2 ** 20) : 0
  return (out, slot) => {
    const high = words[2 * slot + 1]
    if (high >= leastHigh && high < 2 ** 20) writeInteger(out, high * 2 ** 32 + (words[2 * slot] >>> 0))
    else out.ascii(String(values[slot]))
  }
}

/** Returns a date formatter that memoizes, since a column has few distinct days. */
function dateTexts(): (days: number) => string {
  const texts = new Map<number, string>()
  return days => {
    let text = texts.get(days)
    if (text === undefined) {
      text = dateValue(days, JSON_FORM) as string
      if (texts.size < 2 ** 15) texts.set(days, text)
    }
    return text
  }
}

function timestampWriter({ type, values }: FixedVector<'timestamp'>): ValueWriter {
  const { unit, utc } = type as Extract<DataType, { unit: TimeUnit }>
  const words = viewAs(Int32Array, values)
  const perSecond = UNITS_PER_MS[unit] * 1000
  const fractionDigits = String(perSecond).length - 1
  const dateText = dateTexts()
  return (out, slot) => {
    // Long division in 16-bit steps, each exact in a double.
    const low = words[2 * slot]
    const top = words[2 * slot + 1] * 2 ** 16 + (low >>> 16)
    const upper = Math.floor(top / perSecond)
    const rest = (top - upper * perSecond) * 2 ** 16 + (low & 0xffff)
    const lower = Math.floor(rest / perSecond)
    const seconds = upper * 2 ** 16 + lower
    if (Math.abs(seconds) > 2 ** 46) {
      out.ascii(timestampValue(values[slot], { unit, utc }, JSON_FORM) as string)
      return
    }
    const days = Math.floor(seconds / SECONDS_PER_DAY)
    const clock = (seconds - days * SECONDS_PER_DAY) | 0
    out.ascii(dateText(days))
    out.ascii('T')
    writeDigits(out, clock / 3600, 2)
    out.byte(COLON)
    writeDigits(out, (clock % 3600) / 60, 2)
    out.byte(COLON)
    writeDigits(out, clock % 60, 2)
    out.ascii('.')
    writeDigits(out, rest - lower * perSecond, fractionDigits)
    if (utc) out.ascii('Z')
  }
}

/**
 * Bytes encoded at a time, for a value too long for one string. It is a multiple of three, so the pieces join without
 * padding.
 */
const BASE64_PIECE = 3 * 2 ** 20

function writeBase64(out: OutputBuffer, bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; at += BASE64_PIECE) {
    out.ascii(Buffer.from(bytes.buffer, bytes.byteOffset + at, Math.min(end - at, BASE64_PIECE)).toString('base64'))
  }
}
