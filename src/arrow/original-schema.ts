// The Arrow schema that data had before it became Parquet, or before `fromArrow`.

import { Message, MessageReader, type Schema, Type } from 'apache-arrow'
import type { Field } from '../common/data-type.ts'
import { FlatBufferReader } from '../format/flatbuffers.ts'
import { ARROW_SCHEMA_KEY, type ArrowHint, FROM_ARROW_KEY, GEO_KEY, withArrowHint } from '../schema/arrow-hint.ts'
import { arrowSchemaBytes } from '../schema/durations.ts'
import { CONTINUATION, checkMessage, metadataAt } from './check-metadata.ts'

/**
 * The stand-in for each newer type, by its tag in Schema.fbs: LargeList, RunEndEncoded, BinaryView, Utf8View, ListView
 * and LargeListView.
 */
const OLDER_TYPES: Record<number, Type | undefined> = {
  21: Type.List,
  22: Type.Struct,
  23: Type.Binary,
  24: Type.Utf8,
  25: Type.List,
  26: Type.List,
}

const originals = new WeakMap<ArrowHint, Schema | undefined>()

export function originalSchema(hint: ArrowHint | undefined): Schema | undefined {
  if (!hint) return undefined
  if (!originals.has(hint)) originals.set(hint, parseSchema(hint.get(ARROW_SCHEMA_KEY)))
  return originals.get(hint)
}

/** Parses an IPC schema message in base64. A file is whole without one, so an unreadable message is ignored. */
function parseSchema(text: string | null | undefined): Schema | undefined {
  if (!text) return undefined
  try {
    const message = arrowSchemaBytes(text)
    const metadata = metadataAt(message, 0)
    checkMessage(metadata)
    useOlderTypes(metadata)
    return new MessageReader(message).readSchema() ?? undefined
  } catch {
    return undefined
  }
}

/**
 * Replaces the types that not every version of apache-arrow knows, and that `toArrow` never restores. One of them would
 * lose the whole schema, and Polars uses them for all of its lists and strings.
 */
function useOlderTypes(metadata: Uint8Array): void {
  const reader = new FlatBufferReader(metadata)
  const visit = (field: number): void => {
    const older = OLDER_TYPES[reader.byte(field, 2)]
    if (older) metadata[reader.member(field, 2) as number] = older
    reader.tables(field, 5, visit)
  }
  reader.tables(reader.table(reader.follow(0), 2), 1, visit)
}

/** Encodes a schema as a Parquet footer holds it, for a saved table. Null if that fails: the data is still good. */
function formatSchema(schema: Schema): string | null {
  try {
    const message = Message.encode(Message.from(schema))
    const framed = new Uint8Array(8 + Math.ceil(message.length / 8) * 8)
    const view = new DataView(framed.buffer)
    view.setInt32(0, CONTINUATION, true)
    view.setInt32(4, framed.length - 8, true)
    framed.set(message, 8)
    return btoa(Array.from(framed, byte => String.fromCharCode(byte)).join(''))
  } catch {
    return null
  }
}

/** Makes `schema` the original of `fields`, and of every projection of them. */
export function rememberOriginal(fields: readonly Field[], schema: Schema): void {
  const hint = new Map([
    [ARROW_SCHEMA_KEY, formatSchema(schema)],
    [FROM_ARROW_KEY, ''],
    [GEO_KEY, schema.metadata.get(GEO_KEY) ?? null],
  ])
  originals.set(hint, schema)
  withArrowHint(fields, hint)
}
