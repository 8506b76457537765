// apache-arrow trusts the counts in IPC metadata: one damaged byte can make it loop or allocate without end. So the
// FlatBuffers are walked first, along the members that it will read. Slot numbers follow Arrow's .fbs files.
import { MessageHeader, Type } from 'apache-arrow'
import { damaged, FlatBufferReader } from '../format/flatbuffers.ts'

const MAX_DEPTH = 256

function checkKeyValues(reader: FlatBufferReader, table: number, slot: number): void {
  reader.tables(table, slot, pair => {
    reader.vector(pair, 0, 1)
    reader.vector(pair, 1, 1)
  })
}

function checkField(reader: FlatBufferReader, field: number, depth: number): void {
  if (depth > MAX_DEPTH) throw damaged()
  reader.vector(field, 0, 1)
  const typeId = reader.byte(field, 2)
  if (typeId === Type.Timestamp) reader.vector(reader.table(field, 3), 1, 1)
  if (typeId === Type.Union) reader.vector(reader.table(field, 3), 1, 4)
  reader.tables(field, 5, child => checkField(reader, child, depth + 1))
  checkKeyValues(reader, field, 6)
}

function checkSchema(reader: FlatBufferReader, schema: number): void {
  reader.tables(schema, 1, field => checkField(reader, field, 0))
  checkKeyValues(reader, schema, 2)
}

function checkRecordBatch(reader: FlatBufferReader, batch: number): void {
  // apache-arrow would pad the columns with nulls to whatever length the batch claims.
  let firstLength: number | undefined
  reader.vector(batch, 1, 16, node => {
    firstLength ??= reader.int64At(node)
  })
  if (firstLength !== undefined && firstLength !== reader.int64(batch, 0)) throw damaged()
  reader.vector(batch, 2, 16)
  reader.vector(batch, 4, 8)
}

/** Checks the metadata of one message, and returns the length of the body that follows it. */
export function checkMessage(metadata: Uint8Array): number {
  const reader = new FlatBufferReader(metadata)
  const message = reader.follow(0)
  const header = reader.table(message, 2)
  const kind = reader.byte(message, 1)
  if (kind === MessageHeader.Schema) checkSchema(reader, header)
  else if (kind === MessageHeader.RecordBatch) checkRecordBatch(reader, header)
  else if (kind === MessageHeader.DictionaryBatch) checkRecordBatch(reader, reader.table(header, 1))
  else throw damaged()
  checkKeyValues(reader, message, 4)
  const bodyLength = reader.int64(message, 3)
  if (bodyLength < 0) throw damaged()
  return bodyLength
}

/** A message is a marker, which writers before Arrow 0.15 left out, then a length, then that much metadata. */
export const CONTINUATION = -1

export function int32At(bytes: Uint8Array, at: number): number {
  if (!(at >= 0 && at + 4 <= bytes.length)) throw damaged()
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)
}

export function checkedSlice(bytes: Uint8Array, start: number, length: number): Uint8Array {
  if (start < 0 || length < 0 || start + length > bytes.length) throw damaged()
  return bytes.subarray(start, start + length)
}

/** The metadata of the message that starts at `at`, not yet checked. */
export function metadataAt(bytes: Uint8Array, at: number): Uint8Array {
  const lengthAt = int32At(bytes, at) === CONTINUATION ? at + 4 : at
  return checkedSlice(bytes, lengthAt + 4, int32At(bytes, lengthAt))
}
