// Decompresses the bodies of IPC messages. apache-arrow has no codecs, and its registry for them is global and recent.
import { MessageHeader } from 'apache-arrow'
import { loadCodec } from '../codecs/codecs.ts'
import { ParquetError } from '../common/errors.ts'
import { damaged, FlatBufferReader } from '../format/flatbuffers.ts'
import { checkedSlice } from './check-metadata.ts'

export interface IpcMessage {
  /** A Message table that has passed `checkMessage`. */
  readonly metadata: Uint8Array
  readonly body: Uint8Array
}

// Slots of Message and of RecordBatch, from Arrow's Message.fbs.
const BODY_LENGTH = 3
const BUFFERS = 2
const COMPRESSION = 3

/** By Arrow's CompressionType. Parquet's LZ4 takes the frame format among others. */
const CODECS = ['LZ4', 'ZSTD']
/** The highest compression ratio of either codec: four bytes of zstd stand for at most 128 KiB. */
const MAX_RATIO = 2 ** 15
const MAX_BODY_BYTES = 2 ** 31 - 1

interface StoredBuffer {
  /** Where the metadata has the buffer's offset and length. */
  readonly at: number
  readonly bytes: Uint8Array
  /** Undefined for bytes that were left uncompressed. */
  readonly size: number | undefined
}

/** The message as it would be without compression. One that has none is returned itself. */
export async function decompressed(message: IpcMessage): Promise<IpcMessage> {
  const reader = new FlatBufferReader(message.metadata)
  const root = reader.follow(0)
  const kind = reader.byte(root, 1)
  if (kind === MessageHeader.Schema) return message
  const header = reader.table(root, 2)
  const batch = kind === MessageHeader.DictionaryBatch ? reader.table(header, 1) : header
  if (reader.member(batch, COMPRESSION) === undefined) return message
  const compression = reader.table(batch, COMPRESSION)
  const name = CODECS[reader.byte(compression, 0)]
  if (!name || reader.byte(compression, 1) !== 0) {
    throw new ParquetError('UNSUPPORTED', 'The Arrow IPC data is compressed with neither LZ4 nor zstd')
  }
  const codec = await loadCodec(name)

  const buffers: StoredBuffer[] = []
  reader.vector(batch, BUFFERS, 16, at => {
    buffers.push(storedBuffer(at, checkedSlice(message.body, reader.int64At(at), reader.int64At(at + 8))))
  })
  const bodyLength = buffers.reduce((sum, { bytes, size = bytes.length }) => sum + padded(size), 0)
  if (bodyLength > MAX_BODY_BYTES) {
    throw new ParquetError('LIMIT', 'A compressed Arrow batch holds more than 2 GiB; write it as smaller batches')
  }
  const body = new Uint8Array(bodyLength)
  const metadata = withoutCompression(message.metadata, batch)
  const view = new DataView(metadata.buffer)
  let offset = 0
  for (const { at, bytes, size } of buffers) {
    if (size === undefined) body.set(bytes, offset)
    else if (size > 0) codec.decompress(bytes, body.subarray(offset, offset + size))
    view.setBigInt64(at, BigInt(offset), true)
    view.setBigInt64(at + 8, BigInt(size ?? bytes.length), true)
    offset += padded(size ?? bytes.length)
  }
  const lengthAt = reader.member(root, BODY_LENGTH)
  if (lengthAt !== undefined) view.setBigInt64(lengthAt, BigInt(bodyLength), true)
  return { metadata, body }
}

/**
 * Parses one buffer of a body. Unless it is empty, it starts with its uncompressed size, or with -1 if it was not worth
 * compressing.
 */
function storedBuffer(at: number, stored: Uint8Array): StoredBuffer {
  if (stored.length === 0) return { at, bytes: stored, size: undefined }
  const size = new FlatBufferReader(stored).int64At(0)
  if (size < -1 || size > stored.length * MAX_RATIO) throw damaged()
  return { at, bytes: stored.subarray(8), size: size === -1 ? undefined : size }
}

/**
 * Copies the metadata without the batch's `compression` member. The batch gets a new vtable, since other tables may
 * share the old one.
 */
function withoutCompression(metadata: Uint8Array, batch: number): Uint8Array {
  const stored = new DataView(metadata.buffer, metadata.byteOffset, metadata.length)
  const vtable = batch - stored.getInt32(batch, true)
  const entries = checkedSlice(metadata, vtable, stored.getUint16(vtable, true))
  const newVtable = padded(metadata.length)
  const copy = new Uint8Array(newVtable + padded(entries.length))
  copy.set(metadata)
  copy.set(entries, newVtable)
  const view = new DataView(copy.buffer)
  view.setUint16(newVtable + 4 + 2 * COMPRESSION, 0)
  view.setInt32(batch, batch - newVtable, true)
  return copy
}

const padded = (length: number): number => Math.ceil(length / 8) * 8
