import * as arrow from 'apache-arrow'
import { byteWidthOf, type DataType, type Field, type TimeUnit } from '../common/data-type.ts'
import { type FieldPath, ITEM, KEY, VALUE } from '../common/field-path.ts'
import { type ArrowHint, arrowHintOf, FROM_ARROW_KEY } from '../schema/arrow-hint.ts'
import { convertedUnitOf } from '../schema/durations.ts'
import { findByName } from '../schema/find-by-name.ts'
import { EXTENSION_METADATA, EXTENSION_NAME, markersOf } from './extensions.ts'
import { originalSchema } from './original-schema.ts'

interface ExportContext {
  readonly hint: ArrowHint | undefined
  /** The path of the field that is being exported. */
  readonly path: FieldPath
  /** Present when strings are to be dictionaries. */
  readonly nextDictionaryId?: () => number
}

const UNITS: Record<TimeUnit | 's', arrow.TimeUnit> = {
  s: arrow.TimeUnit.SECOND,
  ms: arrow.TimeUnit.MILLISECOND,
  us: arrow.TimeUnit.MICROSECOND,
  ns: arrow.TimeUnit.NANOSECOND,
}

const SIMPLE_TYPES = {
  null: arrow.Null,
  boolean: arrow.Bool,
  int8: arrow.Int8,
  int16: arrow.Int16,
  int32: arrow.Int32,
  uint8: arrow.Uint8,
  uint16: arrow.Uint16,
  uint32: arrow.Uint32,
  uint64: arrow.Uint64,
  float16: arrow.Float16,
  float32: arrow.Float32,
  float64: arrow.Float64,
  binary: arrow.Binary,
  geometry: arrow.Binary,
  geography: arrow.Binary,
  date: arrow.DateDay,
}

/** Builds the Arrow schema from the fields alone, never from how a batch happens to be laid out. */
export function exportSchema(fields: readonly Field[], stringsAsDictionaries: boolean): arrow.Schema {
  let dictionaryCount = 0
  const nextDictionaryId = stringsAsDictionaries ? () => dictionaryCount++ : undefined
  let metadata: Map<string, string> | undefined
  const exported = fields.map(field => {
    const hint = arrowHintOf(field)
    const original = originalSchema(hint)
    metadata ??= original?.metadata
    return exportField(field, original && findByName(original.fields, field.name), {
      hint,
      path: [field.name],
      nextDictionaryId,
    })
  })
  return new arrow.Schema(exported, new Map(metadata))
}

function exportField(field: Field, original: arrow.Field | undefined, context: ExportContext): arrow.Field {
  const originalType = arrow.DataType.isDictionary(original?.type) ? original.type.dictionary : original?.type
  const type = exportType(field.type, originalType, context)
  const metadata = new Map(original?.metadata)
  // Readers refuse an extension whose storage is not what they expect, such as a tensor in a variable-length list.
  if (metadata.has(EXTENSION_NAME) && storageName(type) !== storageName(originalType)) {
    metadata.delete(EXTENSION_NAME)
    metadata.delete(EXTENSION_METADATA)
  }
  // Data from `fromArrow` keeps its extension metadata: GeoArrow can mark a CRS as unknown, and a DataType cannot.
  const isVerbatim = metadata.has(EXTENSION_NAME) && context.hint?.has(FROM_ARROW_KEY)
  if (!isVerbatim) for (const [key, value] of markersOf(field.type, context.hint)) metadata.set(key, value)
  return new arrow.Field(field.name, type, field.nullable, metadata)
}

function storageName(type: arrow.DataType | undefined): string {
  return String(type).replace(/Large(?=Utf8|Binary|List)|(?<=Utf8|Binary)View/g, '')
}

function exportType(type: DataType, original: arrow.DataType | undefined, context: ExportContext): arrow.DataType {
  const originals = original?.children ?? []
  const below = (step: string): ExportContext => ({ ...context, path: [...context.path, step] })
  switch (type.kind) {
    case 'int64': {
      const unit = convertedUnitOf(context.hint, context.path)
      if (unit) return new arrow.Duration(UNITS[unit])
      return arrow.DataType.isDuration(original) && original.unit in arrow.TimeUnit
        ? new arrow.Duration(original.unit)
        : new arrow.Int64()
    }
    case 'string':
      if (!context.nextDictionaryId) return new arrow.Utf8()
      return new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32(), context.nextDictionaryId())
    case 'fixedBinary':
    case 'uuid':
    case 'interval':
      return new arrow.FixedSizeBinary(byteWidthOf(type))
    case 'decimal':
      return new arrow.Decimal(type.scale, type.precision, byteWidthOf(type) * 8)
    case 'time':
      return new arrow.Time(UNITS[type.unit], type.unit === 'ms' ? 32 : 64)
    case 'timestamp': {
      const zone = arrow.DataType.isTimestamp(original) ? original.timezone : undefined
      return new arrow.Timestamp(UNITS[type.unit], type.utc ? zone || 'UTC' : null)
    }
    case 'list':
      return new arrow.List(exportField(type.item, originals[0], below(ITEM)))
    case 'map': {
      const [key, value] = originals[0]?.type.children ?? []
      const entry = new arrow.Struct([
        exportField({ ...type.key, name: 'key', nullable: false }, key, below(KEY)),
        exportField({ ...type.value, name: 'value' }, value, below(VALUE)),
      ])
      return new arrow.Map_(new arrow.Field('entries', entry, false))
    }
    case 'struct':
      return new arrow.Struct(
        type.fields.map(field => exportField(field, findByName(originals, field.name), below(field.name))),
      )
    case 'variant':
      return new arrow.Struct(['metadata', 'value'].map(name => new arrow.Field(name, new arrow.Binary(), false)))
    default:
      return new SIMPLE_TYPES[type.kind]()
  }
}
