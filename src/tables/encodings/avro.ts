// Avro container files: a header with the schema and the codec, then blocks of records.
import { inflate } from '#platform/tables/encodings/inflate'
import type { Codec } from '../../codecs/codec.ts'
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

interface Header {
  readonly metadata: AvroFile['metadata']
  readonly schema: string
  readonly codec: string
  readonly marker: Uint8Array
  /** Stands at the first block. */
  readonly input: AvroInput
}

/** Undefined if the block comes to more than `maxBytes`. */
type Decompress = (block: Uint8Array, maxBytes: number) => Uint8Array | undefined

const DECOMPRESSORS = new Map<string, () => Promise<Decompress>>([
  ['null', async () => block => block],
  ['deflate', async () => (block, maxBytes) => inflate(block, 'raw', maxBytes)],
  ['zstandard', async () => (await loadZstd()).decompressUnsized],
  ['snappy', async () => decompressSnappy.bind(undefined, await loadCodec('SNAPPY'))],
])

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
    const header = readHeader(file)
    return this.#readBlocks(header, await loadDecompressor(header.codec))
  }

  /** Loads every codec, and returns a `read` that never waits. */
  async synchronous(): Promise<(file: Uint8Array) => AvroFile> {
    const loaded = new Map<string, Decompress>()
    for (const codec of DECOMPRESSORS.keys()) loaded.set(codec, await loadDecompressor(codec))
    return file => {
      const header = readHeader(file)
      return this.#readBlocks(header, loaded.get(header.codec) ?? refuseCodec(header.codec))
    }
  }

  #readBlocks({ metadata, schema, marker, input }: Header, decompress: Decompress): AvroFile {
    const type = this.#typeOf(schema)
    const records: JsonObject[] = []
    let room = this.#limits.footerBytes
    while (input.at < input.bytes.length) {
      const count = expectCount(input.long(), "An Avro block's count")
      const bytes = decompress(input.take(input.long()), room)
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

function readHeader(file: Uint8Array): Header {
  if (compareBytes(file.subarray(0, MAGIC.length), MAGIC) !== 0) throw corrupt('The file is not an Avro file')
  const input = new AvroInput(plainView(file), MAGIC.length)
  const metadata = new Map<string, Uint8Array>()
  for (let left = input.blockLength(); left > 0; left = left - 1 || input.blockLength()) {
    metadata.set(decodeText(input.take(input.long())), input.take(input.long()))
  }
  const marker = input.take(MARKER_BYTES)
  const textAt = (key: string): string => decodeText(metadata.get(key) ?? new Uint8Array(0))
  return { metadata, schema: textAt('avro.schema'), codec: textAt('avro.codec') || 'null', marker, input }
}

function loadDecompressor(codec: string): Promise<Decompress> {
  return DECOMPRESSORS.get(codec)?.() ?? refuseCodec(codec)
}

function refuseCodec(codec: string): never {
  throw new ParquetError('UNSUPPORTED', `The Avro codec "${codec}" is not supported`)
}

/** A block is Snappy data, which starts with its size, and then the CRC-32 of what it holds. */
function decompressSnappy(snappy: Codec, block: Uint8Array, maxBytes: number): Uint8Array | undefined {
  let size = 0
  for (let at = 0; at < 5 && (at === 0 || block[at - 1] > 127); at++) size += (block[at] & 127) * 128 ** at
  if (block.length < 5 || size > block.length * MAX_SNAPPY_RATIO) throw corrupt('The Snappy data is damaged')
  if (size > maxBytes) return undefined
  const bytes = new Uint8Array(size)
  snappy.decompress(block.subarray(0, -4), bytes)
  if (crc32(bytes) !== new DataView(block.buffer, block.byteOffset).getUint32(block.length - 4)) {
    throw new ParquetError('CHECKSUM', 'An Avro block is damaged: its CRC-32 does not match')
  }
  return bytes
}
