// What an `add` action says of a file's values, as far as it can be trusted.
import { type DataType, describeType } from '../../common/data-type.ts'
import { corrupt } from '../../common/errors.ts'
import type { LeafStatistics, Scalar } from '../../common/statistics.ts'
import { parseValue } from '../../dataset/constant-values.ts'
import { encodeText, fromHex, integerDomain, isFloat, toInteger, toNeighbours } from '../../filter/domain.ts'
import { countOf, memberOf } from '../encodings/json.ts'
import { afterPrefix, isTemporal } from '../rows/constants.ts'

/** How deltalake writes a binary partition value. Spark writes the bytes as UTF-8. */
const ESCAPED_BYTES = /^(\\u00[\da-f]{2})+$/i
/** A number that went through a double is off by less than this part of itself. */
const DOUBLE_ERROR = 10n ** 14n

export function parsePartitionValue(json: unknown, type: DataType, column: string): Scalar | null {
  if (json === undefined || json === null || json === '') return null
  const text = typeof json === 'object' ? undefined : String(json)
  if (text !== undefined && type.kind === 'binary' && ESCAPED_BYTES.test(text))
    return fromHex(text.replace(/\\u00/gi, ''))
  if (text !== undefined && (type.kind === 'string' || type.kind === 'binary')) return encodeText(text)
  const value = text === undefined ? text : parseValue(text, type)
  if (value !== undefined) return value
  throw corrupt(`The partition value ${JSON.stringify(text)} of ${column} cannot be read as ${describeType(type)}`)
}

/** `names` are the physical names down to the leaf. */
export function leafStatistics(
  stats: unknown,
  names: readonly string[],
  type: DataType,
  isWidened: boolean,
): LeafStatistics {
  const at = (section: string): unknown => names.reduce(memberOf, memberOf(stats, section))
  const valueCount = countOf(memberOf(stats, 'numRecords'))
  const nullCount = countOf(at('nullCount'))
  return {
    min: boundOf(at('minValues'), type, isWidened, -1),
    max: boundOf(at('maxValues'), type, isWidened, 1),
    valueCount,
    // Once rows are deleted, only a count of none or of all still means something.
    nullCount: nullCount === 0 || nullCount === valueCount ? nullCount : undefined,
  }
}

/** A bound that holds whatever the writer rounded or cut. `side` is -1 for a minimum and 1 for a maximum. */
function boundOf(json: unknown, type: DataType, isWidened: boolean, side: -1 | 1): Scalar | undefined {
  if (json === undefined || typeof json === 'object') return undefined
  if (type.kind === 'int32' && typeof json === 'number' && Number.isInteger(json)) return json
  if (type.kind === 'int64' && Number.isSafeInteger(json)) return BigInt(json as number)
  const text = String(json)
  if (type.kind === 'string') {
    if (typeof json !== 'string') return undefined
    // A maximum may be a prefix, which may end in half a character or in a mark that is not the highest character.
    return side < 0 ? encodeText(text) : afterPrefix(encodeText(text.replace(/[\ud800-\udbff\ufffd\x7f]$/, '')))
  }
  if (type.kind === 'boolean') return parseValue(text, type)
  if (isFloat(type)) {
    const value = parseValue(text, type) as number | undefined
    if (value === undefined || Number.isNaN(value)) return undefined
    // The digits may be the shortest for a float, which is not the double that they spell.
    return isWidened ? side * Math.max(side * value, side * Math.fround(value)) : value
  }
  const domain = integerDomain(type)
  const near = domain && toNeighbours(isTemporal(type) ? text : { number: text }, type)
  if (!domain || !near) return undefined
  let bound = side < 0 ? near.floor : near.ceiling
  // Timestamps are cut to milliseconds, which moves those before 1970 either way.
  if (type.kind === 'timestamp' && (side > 0 || bound <= 0n)) bound += BigInt(side * 999)
  // A double holds neither every long nor every decimal, and deltalake has rounded decimals before writing them.
  if (type.kind === 'decimal' || (type.kind === 'int64' && typeof json === 'number')) {
    const size = bound < 0n ? -bound : bound
    // It writes those with no fraction as 64-bit integers, which stop at their limit.
    if (Math.abs(Number(text)) === 2 ** 63) return undefined
    bound += (BigInt(side) * size) / DOUBLE_ERROR
  }
  return bound >= domain.min && bound <= domain.max ? toInteger(bound, domain) : undefined
}
