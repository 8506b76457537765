// Split-block bloom filters.
import type { Scalar } from '../../common/statistics.ts'
import { ThriftReader } from '../../format/thrift.ts'
import { wasm } from '../../kernels/generated/xxhash.ts'
import { instantiate } from '../../kernels/instantiate.ts'
import type { LeafColumn, ParquetType } from '../../schema/parquet-type.ts'
import { FIRST_STANDARD_TIME_DAY, TICKS_PER_DAY } from '../julian-days.ts'

const BLOCK_BYTES = 32
const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31]

interface HashKernel {
  memory: WebAssembly.Memory
  bufferStart(): number
  bufferSize(): number
  hashBuffer(length: number): void
}

interface Hasher {
  readonly kernel: HashKernel
  readonly bytes: Uint8Array
  readonly view: DataView
}

/** Puts a value's stored form at the start of the buffer and returns its length, or undefined if it cannot. */
type Encoder = (value: Scalar, into: Hasher) => number | undefined

let sharedHasher: Hasher | undefined

/** Parses a filter's header. Undefined for a filter that is damaged or of an unknown kind, which is then not used. */
export function parseBloomHeader(bytes: Uint8Array): { headerSize: number; numBytes: number } | undefined {
  const reader = new ThriftReader(bytes, 0, "The bloom filter's header")
  let numBytes: number | undefined
  // Algorithm, hash and compression are unions with one defined member each.
  const known = new Set<number>()
  try {
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (id === 1) numBytes = reader.count()
      else if (id < 2 || id > 4) reader.skip()
      else if (reader.unionId() === 1) known.add(id)
    }
  } catch {
    return undefined
  }
  return numBytes && numBytes % BLOCK_BYTES === 0 && known.size === 3 ? { headerSize: reader.at, numBytes } : undefined
}

/** Whether a filter on this column can rule anything out, and so is worth fetching. */
export function isProbeable(node: ParquetType): boolean {
  return encoderFor(node) !== undefined
}

/** A test that is false only for values that the chunk does not hold. */
export function bloomProbe(bitset: Uint8Array, node: ParquetType): ((value: Scalar) => boolean) | undefined {
  const encode = encoderFor(node)
  if (!encode || bitset.length === 0 || bitset.length % BLOCK_BYTES !== 0) return undefined
  sharedHasher ??= createHasher()
  const hasher = sharedHasher
  const words = new DataView(bitset.buffer, bitset.byteOffset, bitset.length)
  const numBlocks = bitset.length / BLOCK_BYTES

  const mayContain = (value: Scalar): boolean => {
    const length = encode(value, hasher)
    if (length === undefined) return true
    hasher.kernel.hashBuffer(length)
    const low = hasher.view.getInt32(0, true)
    const high = hasher.view.getUint32(4, true)
    // high * numBlocks / 2^32, in two halves because the product can pass 2^53.
    const block = Math.floor(((high >>> 16) * numBlocks + Math.floor(((high & 0xffff) * numBlocks) / 65_536)) / 65_536)
    for (let i = 0; i < 8; i++) {
      const word = words.getInt32(block * BLOCK_BYTES + i * 4, true)
      if (((word >>> (Math.imul(low, SALTS[i]) >>> 27)) & 1) === 0) return false
    }
    return true
  }

  const { type, leaf } = node
  if (type.kind.startsWith('float')) {
    // Zero has two bit patterns, and NaN has many.
    return value => (value === 0 ? mayContain(0) || mayContain(-0) : Number.isNaN(value) || mayContain(value))
  }
  if (!leaf?.legacyCalendar) return mayContain
  // The filter holds stored values, which only in modern times equal the ones that are read.
  const firstDay = FIRST_STANDARD_TIME_DAY
  const modern = type.kind === 'timestamp' ? BigInt(firstDay) * TICKS_PER_DAY[type.unit] : firstDay
  return value => (value as number | bigint) < modern || mayContain(value)
}

function createHasher(): Hasher {
  const kernel = instantiate<HashKernel>(wasm)
  const place = [kernel.memory.buffer, kernel.bufferStart(), kernel.bufferSize()] as const
  return { kernel, bytes: new Uint8Array(...place), view: new DataView(...place) }
}

/** A column's encoder. Undefined where one value has several stored forms: INT96, and decimals of no fixed length. */
function encoderFor({ type, leaf }: ParquetType): Encoder | undefined {
  const { physicalType, typeLength, annotationIgnored, unsupported } = leaf as LeafColumn
  if (annotationIgnored || unsupported || type.kind === 'null') return undefined
  switch (physicalType) {
    case 'INT32':
      return numberEncoder(4, (view, value) => view.setInt32(0, Number(value), true))
    case 'INT64':
      return numberEncoder(8, (view, value) => view.setBigInt64(0, value as bigint, true))
    case 'FLOAT':
      return numberEncoder(4, (view, value) => view.setFloat32(0, value as number, true))
    case 'DOUBLE':
      return numberEncoder(8, (view, value) => view.setFloat64(0, value as number, true))
    case 'BYTE_ARRAY':
      return type.kind === 'decimal' ? undefined : encodeBytes
    case 'FIXED_LEN_BYTE_ARRAY':
      if (type.kind === 'float16') return encodeFloat16
      return type.kind === 'decimal' ? (value, into) => encodeDecimal(value as bigint, typeLength, into) : encodeBytes
    default:
      return undefined
  }
}

function numberEncoder(width: number, write: (view: DataView, value: Scalar) => void): Encoder {
  return (value, { view }) => {
    write(view, value)
    return width
  }
}

function encodeBytes(value: Scalar, { bytes }: Hasher): number | undefined {
  if (typeof value !== 'object' || value.length > bytes.length) return undefined
  bytes.set(value)
  return value.length
}

function encodeDecimal(unscaled: bigint, width: number, { bytes }: Hasher): number | undefined {
  if (width > bytes.length) return undefined
  for (let i = width - 1, rest = unscaled; i >= 0; i--, rest >>= 8n) bytes[i] = Number(rest & 0xffn)
  return width
}

/** Encodes half precision. A number that it cannot hold is in no such column, so any encoding will do for that. */
function encodeFloat16(value: Scalar, { view }: Hasher): number {
  view.setFloat32(0, value as number, true)
  const single = view.getInt32(0, true)
  const magnitude = Math.abs(value as number)
  // Normal numbers drop 13 fraction bits and move from an exponent bias of 127 to one of 15.
  const bits =
    magnitude < 2 ** -14 ? magnitude * 2 ** 24 : Math.min(((single & 0x7fffffff) >> 13) - (112 << 10), 0x7c00)
  view.setUint16(0, ((single >>> 16) & 0x8000) | bits, true)
  return 2
}
