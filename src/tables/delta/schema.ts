// A Delta table's protocol and schema.
import type { DataType } from '../../common/data-type.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { canConvert } from '../../compute/compatibility.ts'
import {
  expectArray,
  expectCount,
  expectObject,
  expectText,
  type JsonObject,
  memberOf,
  parseJson,
} from '../encodings/json.ts'
import { asDecimal } from '../rows/column-mapping.ts'
import { checkDistinctNames, decimalType, type TableField } from '../table.ts'

const READER_FEATURES = [
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantShredding-preview',
  'variantType',
  'variantType-preview',
]

const PRIMITIVES: Readonly<Record<string, DataType>> = {
  boolean: { kind: 'boolean' },
  byte: { kind: 'int8' },
  short: { kind: 'int16' },
  integer: { kind: 'int32' },
  long: { kind: 'int64' },
  float: { kind: 'float32' },
  double: { kind: 'float64' },
  string: { kind: 'string' },
  binary: { kind: 'binary' },
  date: { kind: 'date' },
  timestamp: { kind: 'timestamp', unit: 'us', utc: true },
  timestamp_ntz: { kind: 'timestamp', unit: 'us', utc: false },
  variant: { kind: 'variant' },
  void: { kind: 'null' },
}

/** What the log says of a field beyond how to find it in a file. */
export interface LogColumn {
  /** Its name in partition values and statistics. */
  readonly physicalName: string
  readonly isPartition: boolean
  /** Older files' statistics are in a narrower type. */
  readonly isWidened: boolean
}

export interface DeltaSchema {
  readonly fields: readonly TableField[]
  /** For the top-level fields and those of every struct. */
  readonly columns: ReadonlyMap<TableField, LogColumn>
}

/** Refuses a table that asks more of a reader than this one can do. Returns whether columns may be mapped. */
function checkProtocol(protocol: JsonObject): boolean {
  const version = expectCount(protocol.minReaderVersion, 'minReaderVersion')
  if (version > 3) throw new ParquetError('UNSUPPORTED', `Reader version ${version} is not supported; 1 to 3 are`)
  const features = version === 3 ? expectArray(protocol.readerFeatures, 'readerFeatures') : []
  for (const feature of features.map(feature => expectText(feature, 'A reader feature'))) {
    if (READER_FEATURES.includes(feature)) continue
    const why = /^catalog(Managed|Owned)/.test(feature) ? ': only the catalog knows the newest commits' : ''
    throw new ParquetError('UNSUPPORTED', `The reader feature ${feature} is not supported${why}`)
  }
  return version === 2 || features.includes('columnMapping')
}

export function deltaSchema(protocol: JsonObject, metaData: JsonObject, limits: Limits): DeltaSchema {
  const mode = (checkProtocol(protocol) && memberOf(metaData.configuration, 'delta.columnMapping.mode')) || 'none'
  const mapping = expectText(mode, 'delta.columnMapping.mode').toLowerCase()
  if (!['none', 'name', 'id'].includes(mapping)) {
    throw new ParquetError('UNSUPPORTED', `The column mapping mode "${mapping}" is not supported`)
  }
  const provider = expectText(memberOf(metaData.format, 'provider') ?? 'parquet', 'The format of the data files')
  if (provider.toLowerCase() !== 'parquet') {
    throw new ParquetError('UNSUPPORTED', `The data files are ${provider}, and only Parquet is supported`)
  }
  const partitionNames = expectArray(metaData.partitionColumns ?? [], 'partitionColumns').map(name =>
    expectText(name, 'A partition column').toLowerCase(),
  )
  const columns = new Map<TableField, LogColumn>()

  function fieldOf(json: unknown, depth: number): TableField {
    const { name: given, type, nullable, metadata } = expectObject(json, 'A field of the schema')
    const name = expectText(given, "A field's name")
    const mapped = (key: string): unknown => memberOf(metadata, `delta.columnMapping.${key}`)
    const physicalName = mapping === 'none' ? name : expectText(mapped('physicalName'), `The physical name of ${name}`)
    const isPartition = depth === 1 && partitionNames.includes(name.toLowerCase())
    const stored =
      mapping === 'id' ? { id: expectCount(mapped('id'), `The id of ${name}`) } : { storedNames: [physicalName] }
    // A partition column comes from the log even where a file stores it too.
    const field = { name, type: typeOf(type, name, depth), nullable: nullable !== false, ...(!isPartition && stored) }
    const changes = expectArray(memberOf(metadata, 'delta.typeChanges') ?? [], 'delta.typeChanges')
    for (const change of changes) checkTypeChange(expectObject(change, 'A type change'), name)
    columns.set(field, { physicalName, isPartition, isWidened: changes.length > 0 })
    checkLimit(limits, 'schemaFields', columns.size, "The number of the schema's fields")
    return field
  }

  function typeOf(json: unknown, name: string, depth: number): DataType {
    checkLimit(limits, 'schemaDepth', depth, "The schema's depth")
    if (typeof json === 'string') return primitiveType(json, name)
    const type = expectObject(json, `The type of ${name}`)
    const part = (partName: string, inner: unknown, nullable: unknown): TableField => ({
      name: partName,
      type: typeOf(inner, name, depth + 1),
      nullable: nullable !== false,
    })
    switch (type.type) {
      case 'struct': {
        const fields = expectArray(type.fields, `The fields of ${name}`).map(field => fieldOf(field, depth + 1))
        return { kind: 'struct', fields: checkDistinctNames(fields) }
      }
      case 'array':
        return { kind: 'list', item: part('element', type.elementType, type.containsNull) }
      case 'map':
        return {
          kind: 'map',
          key: part('key', type.keyType, false),
          value: part('value', type.valueType, type.valueContainsNull),
        }
      case 'udt':
        return typeOf(type.sqlType, name, depth + 1)
      default:
        return primitiveType(expectText(type.type, `The type of ${name}`), name)
    }
  }

  const root = typeOf(parseJson(expectText(metaData.schemaString, 'schemaString'), 'schemaString'), 'the table', 0)
  if (root.kind !== 'struct') throw corrupt('The schema is not a struct')
  const lacking = partitionNames.find(name => !root.fields.some(field => field.name.toLowerCase() === name))
  if (lacking !== undefined) throw corrupt(`The partition column ${lacking} is not in the schema`)
  return { fields: root.fields, columns }
}

function primitiveType(text: string, column: string): DataType {
  const type = (memberOf(PRIMITIVES, text) as DataType | undefined) ?? decimalType(text)
  if (type) return type
  throw new ParquetError('UNSUPPORTED', `The type ${text} of the column ${column} is not supported`)
}

function checkTypeChange({ fromType, toType }: JsonObject, column: string): void {
  const names = [expectText(fromType, 'fromType'), expectText(toType, 'toType')]
  const [from, to] = names.map(name => primitiveType(name, column))
  if (isWidening(from, to)) return
  throw new ParquetError(
    'UNSUPPORTED',
    `The change of the column ${column} from ${names.join(' to ')} is not supported`,
  )
}

function isWidening(from: DataType, to: DataType): boolean {
  if (from.kind === 'date' && to.kind === 'timestamp') return !to.utc
  if (asDecimal(from, to)) return true
  return to.kind !== 'float32' && to.kind !== 'timestamp' && canConvert(from, to)
}
