// Stored bounds as Scalars. Whether their writer can be believed is decided in trust.ts.
import type { TimeUnit } from '../../common/data-type.ts'
import { compareScalars, type Scalar } from '../../common/statistics.ts'
import type { LeafColumn, ParquetType } from '../../schema/parquet-type.ts'
import { float16FromBits } from '../../vectors/values/scalars.ts'
import { dayOf, FIRST_STANDARD_TIME_DAY, rebaseDay, TICKS_PER_DAY } from '../julian-days.ts'

export interface DecodedBounds {
  readonly min: Scalar
  readonly max: Scalar
  readonly exact?: boolean
}

const PHYSICAL_WIDTHS: Record<string, number | undefined> = {
  BOOLEAN: 1,
  INT32: 4,
  INT64: 8,
  INT96: 12,
  FLOAT: 4,
  DOUBLE: 8,
}
const UNIX_EPOCH_JULIAN_DAY = 2_440_588
/** Twice what the widest decimal needs. */
const MAX_DECIMAL_BYTES = 64

/** Decodes a stored pair of bounds. Undefined if either is malformed or NaN, or if they are the wrong way round. */
export function decodeBounds(
  node: ParquetType,
  lower: Uint8Array,
  upper: Uint8Array,
  exact: boolean,
): DecodedBounds | undefined {
  const min = decodeBound(node, lower)
  const max = decodeBound(node, upper)
  if (min === undefined || max === undefined || Number.isNaN(min) || Number.isNaN(max)) return undefined
  if (compareScalars(min, max) > 0) return undefined
  const bounds = exact ? { min, max, exact } : { min, max }
  return node.leaf?.legacyCalendar ? rebaseBounds(node, bounds) : bounds
}

export function decodeBound({ type, leaf }: ParquetType, bytes: Uint8Array): Scalar | undefined {
  const { physicalType, typeLength } = leaf as LeafColumn
  const width = PHYSICAL_WIDTHS[physicalType] ?? typeLength
  if (width > 0 && bytes.length !== width) return undefined
  if (type.kind === 'string' || type.kind === 'binary' || type.kind === 'fixedBinary' || type.kind === 'uuid')
    return bytes
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  // A narrow integer outside its range would be cut off when read, and so land anywhere.
  const within = (low: number, high: number) => {
    const value = view.getInt32(0, true)
    return value >= low && value <= high ? value : undefined
  }
  switch (type.kind) {
    case 'boolean':
      return bytes[0] <= 1 ? bytes[0] : undefined
    case 'int8':
      return within(-0x80, 0x7f)
    case 'int16':
      return within(-0x8000, 0x7fff)
    case 'uint8':
      return within(0, 0xff)
    case 'uint16':
      return within(0, 0xffff)
    case 'uint32':
      return view.getUint32(0, true)
    case 'uint64':
      return view.getBigUint64(0, true)
    case 'int32':
    case 'int64':
    case 'date':
    case 'time':
      return width === 4 ? view.getInt32(0, true) : view.getBigInt64(0, true)
    case 'timestamp':
      return width === 8 ? view.getBigInt64(0, true) : decodeInt96(view, type.unit)
    case 'float16':
      return float16FromBits(view.getUint16(0, true))
    case 'float32':
      return view.getFloat32(0, true)
    case 'float64':
      return view.getFloat64(0, true)
    case 'decimal':
      if (physicalType === 'INT32') return BigInt(view.getInt32(0, true))
      if (physicalType === 'INT64') return view.getBigInt64(0, true)
      if (bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES) return undefined
      return BigInt.asIntN(
        bytes.length * 8,
        bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n),
      )
    default:
      return undefined
  }
}

/** Decodes an INT96 bound. Undefined where day and nanoseconds would not sort as the 64-bit values that are read. */
function decodeInt96(view: DataView, unit: TimeUnit): bigint | undefined {
  const nanoseconds = view.getBigInt64(0, true)
  if (nanoseconds < 0n || nanoseconds >= TICKS_PER_DAY.ns) return undefined
  const days = BigInt(view.getInt32(8, true) - UNIX_EPOCH_JULIAN_DAY)
  const ticks = days * TICKS_PER_DAY[unit] + nanoseconds / (TICKS_PER_DAY.ns / TICKS_PER_DAY[unit])
  return BigInt.asIntN(64, ticks) === ticks ? ticks : undefined
}

function rebaseBounds({ type }: ParquetType, bounds: DecodedBounds): DecodedBounds {
  if (type.kind !== 'timestamp')
    return { ...bounds, min: rebaseDay(bounds.min as number), max: rebaseDay(bounds.max as number) }
  const ticksPerDay = TICKS_PER_DAY[type.unit]
  const [first, last] = [bounds.min, bounds.max].map(ticks => dayOf(ticks as bigint, ticksPerDay))
  if (first >= FIRST_STANDARD_TIME_DAY) return bounds
  // Old timestamps can change places when they are rebased, and how far they move depends on the zone. Two whole days
  // of slack cover both.
  return {
    min: BigInt(rebaseDay(first - 2)) * ticksPerDay,
    max: last > FIRST_STANDARD_TIME_DAY + 2 ? bounds.max : BigInt(rebaseDay(last + 3)) * ticksPerDay,
  }
}
