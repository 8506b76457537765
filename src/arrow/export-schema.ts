import * as arrow from 'apache-arrow'
import { byteWidthOf, type DataType, type Field, type TimeUnit } from '../common/data-type.ts'
import { type FieldPath, ITEM, KEY, leavesOf, VALUE } from '../common/field-path.ts'
import { type ArrowHint, arrowHintOf, FROM_ARROW_KEY } from '../schema/arrow-hint.ts'
import { convertedUnitOf } from '../schema/durations.ts'
import { findByName } from '../schema/find-by-name.ts'
import { EXTENSION_METADATA, EXTENSION_NAME, markersOf } from './extensions.ts'
import type { ArrowOptions } from './options.ts'
import { originalSchema } from './original-schema.ts'
import { metadataFor } from './schema-metadata.ts'

interface ExportContext {
  readonly hint: ArrowHint | undefined
  /** The path of the field that is being exported. */
  readonly path: FieldPath
  readonly options: ArrowOptions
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
export function exportSchema(fields: readonly Field[], options: ArrowOptions): arrow.Schema {
  let dictionaryCount = 0
  const nextDictionaryId = options.dictionaries === 'keep' ? () => dictionaryCount++ : undefined
  let first: arrow.Schema | undefined
  const exported = fields.map(field => {
    const hint = arrowHintOf(field)
    const original = originalSchema(hint)
    first ??= original
    const context = { hint, path: [field.name], options, nextDictionaryId }
    return exportField(field, original && findByName(original.fields, field.name), context)
  })
  const converted = fields.filter(field => leavesOf([field]).some(leaf => isConverted(leaf.field.type, options)))
  const [names, convertedNames] = [fields, converted].map(some => new Set(some.map(({ name }) => name)))
  return new arrow.Schema(exported, metadataFor(first, names, convertedNames))
}

/** Whether the options give a leaf another type. */
function isConverted(type: DataType, { int64, decimals, timestamps }: ArrowOptions): boolean {
  if (type.kind === 'timestamp') return timestamps === 'ms' && type.unit !== 'ms'
  return (type.kind === 'decimal' ? decimals : type.kind.endsWith('int64') ? int64 : undefined) === 'number'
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
  if (isConverted(type, context.options)) {
    return type.kind === 'timestamp' ? exportType({ ...type, unit: 'ms' }, original, context) : new arrow.Float64()
  }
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
    case 'list': {
      const item = exportField(type.item, originals[0], below(ITEM))
      const isFixed = context.options.fixedSizeLists && arrow.DataType.isFixedSizeList(original)
      return isFixed ? new arrow.FixedSizeList(original.listSize, item) : new arrow.List(item)
    }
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
