// Gives apache-arrow the messages of an IPC stream or file: checked, uncompressed, and always as a stream.
import { type AsyncByteStream, MessageHeader } from 'apache-arrow'
import { corrupt } from '../common/errors.ts'
import { FlatBufferReader } from '../format/flatbuffers.ts'
import { CONTINUATION, checkedSlice, checkMessage, int32At, metadataAt } from './check-metadata.ts'
import { decompressed, type IpcMessage } from './ipc-compression.ts'

const FILE_MAGIC = 'ARROW1'

/** The bytes of a stream that has the input's messages. */
export async function* plainStreamOf(input: AsyncByteStream): AsyncGenerator<Uint8Array> {
  const start: Uint8Array | null = await input.peek(FILE_MAGIC.length)
  const magic = String.fromCharCode(...(start ?? []))
  if (magic.startsWith('FEA1'))
    throw corrupt('The data is Feather version 1, which is not Arrow IPC; save it as version 2')
  const messages =
    magic === FILE_MAGIC
      ? fileMessages((await input.read(Number.POSITIVE_INFINITY)) as Uint8Array)
      : streamMessages(input)
  for await (const message of messages) {
    const { metadata, body } = await decompressed(message)
    yield* [new Uint8Array(Int32Array.of(metadata.length).buffer), metadata]
    if (body.length > 0) yield body
  }
}

async function* streamMessages(input: AsyncByteStream): AsyncGenerator<IpcMessage> {
  const read = async (length: number): Promise<Uint8Array> => {
    const bytes: Uint8Array | null = length > 0 ? await input.read(length) : new Uint8Array(0)
    if (bytes?.length !== length) throw corrupt('The data is not Arrow IPC, or ends inside a message')
    return bytes
  }
  while ((await input.peek(1))?.length) {
    let length = int32At(await read(4), 0)
    if (length === CONTINUATION) length = int32At(await read(4), 0)
    if (length === 0) return
    const metadata = await read(length)
    yield { metadata, body: await read(checkMessage(metadata)) }
  }
}

/** The messages that a file's footer lists. The schema is the footer's too, since some writers store no other. */
function* fileMessages(bytes: Uint8Array): Generator<IpcMessage> {
  const footerEnd = bytes.length - FILE_MAGIC.length - 4
  const footerLength = int32At(bytes, footerEnd)
  const footerBytes = checkedSlice(bytes, footerEnd - footerLength, footerLength)
  const reader = new FlatBufferReader(footerBytes)
  // A footer's slots are its version, its schema, the blocks of its dictionaries and those of its batches.
  const footer = reader.follow(0)
  const schema = schemaMessage(footerBytes, reader.table(footer, 1), reader.int16(footer, 0, 0))
  checkMessage(schema)
  yield { metadata: schema, body: new Uint8Array(0) }
  const offsets: number[] = []
  for (const blocks of [2, 3]) reader.vector(footer, blocks, 24, block => offsets.push(reader.int64At(block)))
  for (const offset of offsets) {
    const metadata = metadataAt(bytes, offset)
    const bodyStart = metadata.byteOffset - bytes.byteOffset + metadata.length
    yield { metadata, body: checkedSlice(bytes, bodyStart, checkMessage(metadata)) }
  }
}

/** Puts a Message table before a footer, with the footer's schema as its header. FlatBuffers' offsets are relative. */
function schemaMessage(footer: Uint8Array, schemaAt: number, version: number): Uint8Array {
  const [vtable, table, end] = [4, 16, 32]
  const message = new Uint8Array(end + footer.length)
  const view = new DataView(message.buffer)
  view.setUint32(0, table, true)
  // The sizes of the vtable and the table, then where the table has its version, its header's kind and its header.
  for (const [i, entry] of [10, 12, 8, 10, 4].entries()) view.setUint16(vtable + 2 * i, entry, true)
  view.setInt32(table, table - vtable, true)
  view.setUint32(table + 4, end + schemaAt - (table + 4), true)
  view.setInt16(table + 8, version, true)
  view.setUint8(table + 10, MessageHeader.Schema)
  message.set(footer, end)
  return message
}
