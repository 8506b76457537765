// Avro container files: a header with the schema and the codec, then blocks of records.
import { inflate } from '#platform/tables/encodings/inflate'
import { loadCodec } from '../../codecs/codecs.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import type { Limits } from '../../common/limits.ts'
import { onDemand } from '../../common/on-demand.ts'
import { compareBytes } from '../../common/statistics.ts'
import { crc32 } from '../../format/checksum.ts'
import { tooLarge } from '../storage/folder.ts'
import { AvroInput, type AvroType, compileAvro, type FieldNamer } from './avro-values.ts'
import { decodeText, expectCount, expectObject, type JsonObject, parseJson } from './json.ts'

const MAGIC = /* @__PURE__ */ Uint8Array.of(0x4f, 0x62, 0x6a, 1)
const MARKER_BYTES = 16
/** Every record of a manifest holds a path. Smaller ones would let a small file make very many objects. */
const MIN_RECORD_BYTES = 8
/** No Snappy element gives more than this many bytes for each of its own. */
const MAX_SNAPPY_RATIO = 22
const loadZstd = /* @__PURE__ */ onDemand('ZSTD', () => import('../../codecs/zstd-wasm.ts'))

export interface AvroFile {
  /** The header's entries, by their keys. */
  readonly metadata: ReadonlyMap<string, Uint8Array>
  readonly records: readonly JsonObject[]
}

/** Reads container files of records. It compiles each schema once, since a table's manifests mostly share one. */
export class AvroReader {
  readonly #nameOf: FieldNamer
  readonly #limits: Limits
  readonly #types = new Map<string, AvroType>()

  constructor(nameOf: FieldNamer, limits: Limits) {
    this.#nameOf = nameOf
    this.#limits = limits
  }

  async read(file: Uint8Array): Promise<AvroFile> {
    if (compareBytes(file.subarray(0, MAGIC.length), MAGIC) !== 0) throw corrupt('The file is not an Avro file')
    const input = new AvroInput(plainView(file), MAGIC.length)
    const metadata = new Map<string, Uint8Array>()
    for (let left = input.blockLength(); left > 0; left = left - 1 || input.blockLength()) {
      metadata.set(decodeText(input.take(input.long())), input.take(input.long()))
    }
    const marker = input.take(MARKER_BYTES)
    const textAt = (key: string): string => decodeText(metadata.get(key) ?? new Uint8Array(0))
    const type = this.#typeOf(textAt('avro.schema'))
    const codec = textAt('avro.codec') || 'null'
    const records: JsonObject[] = []
    let room = this.#limits.footerBytes
    while (input.at < file.length) {
      const count = expectCount(input.long(), "An Avro block's count")
      const bytes = await decompress(codec, input.take(input.long()), room)
      if (!bytes || bytes.length > room) throw tooLarge(this.#limits)
      room -= bytes.length
      if (compareBytes(input.take(MARKER_BYTES), marker) !== 0)
        throw corrupt('An Avro block does not end in the marker')
      if (count * MIN_RECORD_BYTES > bytes.length) throw corrupt('An Avro block has more records than it has room for')
      const block = new AvroInput(plainView(bytes))
      for (let i = 0; i < count; i++) records.push(expectObject(type.read(block), 'An Avro record'))
      if (block.at < bytes.length) throw corrupt('An Avro block holds more than its records')
    }
    return { metadata, records }
  }

  #typeOf(schema: string): AvroType {
    const type =
      this.#types.get(schema) ?? compileAvro(parseJson(schema, 'The Avro schema'), this.#nameOf, this.#limits)
    this.#types.set(schema, type)
    return type
  }
}

/** The same bytes, but never a Node Buffer, whose `subarray` is several times slower. */
function plainView(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length)
}

/** Undefined if the block comes to more than `maxBytes`. */
async function decompress(codec: string, block: Uint8Array, maxBytes: number): Promise<Uint8Array | undefined> {
  switch (codec) {
    case 'null':
      return block
    case 'deflate':
      return inflate(block, 'raw', maxBytes)
    case 'zstandard':
      return (await loadZstd()).decompressUnsized(block, maxBytes)
    case 'snappy':
      return decompressSnappy(block, maxBytes)
    default:
      throw new ParquetError('UNSUPPORTED', `The Avro codec "${codec}" is not supported`)
  }
}

/** A block is Snappy data, which starts with its size, and then the CRC-32 of what it holds. */
async function decompressSnappy(block: Uint8Array, maxBytes: number): Promise<Uint8Array | undefined> {
  let size = 0
  for (let at = 0; at < 5 && (at === 0 || block[at - 1] > 127); at++) size += (block[at] & 127) * 128 ** at
  if (block.length < 5 || size > block.length * MAX_SNAPPY_RATIO) throw corrupt('The Snappy data is damaged')
  if (size > maxBytes) return undefined
  const bytes = new Uint8Array(size)
  const snappy = await loadCodec('SNAPPY')
  snappy.decompress(block.subarray(0, -4), bytes)
  if (crc32(bytes) !== new DataView(block.buffer, block.byteOffset).getUint32(block.length - 4)) {
    throw new ParquetError('CHECKSUM', 'An Avro block is damaged: its CRC-32 does not match')
  }
  return bytes
}
