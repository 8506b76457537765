import type { DataType, NumericKind, TimeUnit } from '../common/data-type.ts'
import type { LogicalType, SchemaElement } from '../format/metadata.ts'

/** The digits that 256 bits hold. */
const MAX_DECIMAL_PRECISION = 76

export interface LeafOptions {
  readonly binaryAsString?: boolean
  readonly int96Unit?: TimeUnit
}

export interface LeafType {
  readonly type: DataType
  readonly annotationIgnored?: boolean
  readonly unsupported?: string
}

/** What a primitive field's values are. */
export function leafTypeOf(element: SchemaElement, options: LeafOptions): LeafType {
  const stored = storedType(element, options.int96Unit ?? 'us')
  if (!stored)
    return { type: { kind: 'binary' }, unsupported: `The physical type ${element.physicalType} is not supported` }
  if (stored.kind === 'fixedBinary' && !(stored.byteWidth > 0 && stored.byteWidth < 2 ** 31)) {
    return { type: { kind: 'binary' }, unsupported: 'The column is a FIXED_LEN_BYTE_ARRAY without a valid length' }
  }
  const annotation = annotationOf(element)
  if (!annotation) return { type: stored.kind === 'binary' && options.binaryAsString ? { kind: 'string' } : stored }

  if ((annotation.kind === 'TIME' || annotation.kind === 'TIMESTAMP') && !annotation.unit) {
    return {
      type: stored,
      annotationIgnored: true,
      unsupported: `The unit of this ${annotation.kind} is not supported`,
    }
  }
  const type = annotatedType(annotation, stored)
  if (!type) return { type: stored, annotationIgnored: true }
  if (type.kind === 'decimal' && type.precision > MAX_DECIMAL_PRECISION) {
    const unsupported = `Decimals of precision ${type.precision} are not supported; the most is ${MAX_DECIMAL_PRECISION}`
    return { type: stored, annotationIgnored: true, unsupported }
  }
  return { type }
}

function storedType({ physicalType, typeLength }: SchemaElement, int96Unit: TimeUnit): DataType | undefined {
  switch (physicalType) {
    case 'BOOLEAN':
      return { kind: 'boolean' }
    case 'INT32':
      return { kind: 'int32' }
    case 'INT64':
      return { kind: 'int64' }
    case 'INT96':
      return { kind: 'timestamp', unit: int96Unit, utc: false }
    case 'FLOAT':
      return { kind: 'float32' }
    case 'DOUBLE':
      return { kind: 'float64' }
    case 'BYTE_ARRAY':
      return { kind: 'binary' }
    case 'FIXED_LEN_BYTE_ARRAY':
      return { kind: 'fixedBinary', byteWidth: typeLength ?? 0 }
    default:
      return undefined
  }
}

/** The logical type, or the converted type in the same form. */
function annotationOf({ logicalType, convertedType, precision, scale }: SchemaElement): LogicalType | undefined {
  // INTERVAL has no logical type, and parquet-java fills the gap with UNKNOWN.
  if (logicalType && !(logicalType.kind === 'UNKNOWN' && convertedType === 'INTERVAL')) return logicalType
  if (!convertedType) return undefined
  const [family, detail] = convertedType.split('_')
  switch (family) {
    case 'UTF8':
      return { kind: 'STRING' }
    case 'DECIMAL':
      return { kind: family, precision, scale }
    case 'TIME':
    case 'TIMESTAMP':
      return { kind: family, unit: detail === 'MILLIS' ? 'ms' : 'us', utc: true }
    case 'INT':
    case 'UINT':
      return { kind: 'INTEGER', bitWidth: Number(detail), signed: family === 'INT' }
    default:
      return { kind: convertedType }
  }
}

/** The type that an annotation gives. Undefined when the annotation is unknown or cannot apply to what is stored. */
function annotatedType(annotation: LogicalType, stored: DataType): DataType | undefined {
  const on = (storage: DataType['kind'], type: DataType) => (stored.kind === storage ? type : undefined)
  const onBytes = (width: number, type: DataType) =>
    stored.kind === 'fixedBinary' && stored.byteWidth === width ? type : undefined
  const { unit = 'ms', utc = true, bitWidth = 0, signed, precision = 0, scale = 0, crs } = annotation
  switch (annotation.kind) {
    case 'STRING':
    case 'ENUM':
    case 'JSON':
      return on('binary', { kind: 'string' })
    case 'BSON':
      return on('binary', stored)
    case 'GEOMETRY':
      return on('binary', { kind: 'geometry', ...(crs && { crs }) })
    case 'GEOGRAPHY': {
      const { algorithm = 'SPHERICAL' } = annotation
      return on('binary', { kind: 'geography', ...(crs && { crs }), ...(algorithm !== 'SPHERICAL' && { algorithm }) })
    }
    case 'INTEGER':
      if (![8, 16, 32, 64].includes(bitWidth) || signed === undefined) return undefined
      return on(bitWidth === 64 ? 'int64' : 'int32', { kind: `${signed ? 'int' : 'uint'}${bitWidth}` as NumericKind })
    case 'DECIMAL':
      // A precision beyond what the storage can hold is let through: the numbers still mean what the scale says.
      if (precision < 1 || scale < 0 || scale > precision) return undefined
      return ['int32', 'int64', 'binary', 'fixedBinary'].includes(stored.kind)
        ? { kind: 'decimal', precision, scale }
        : undefined
    case 'DATE':
      return on('int32', { kind: 'date' })
    case 'TIME':
      return on(unit === 'ms' ? 'int32' : 'int64', { kind: 'time', unit, utc })
    case 'TIMESTAMP':
      return on('int64', { kind: 'timestamp', unit, utc })
    case 'UUID':
      return onBytes(16, { kind: 'uuid' })
    case 'FLOAT16':
      return onBytes(2, { kind: 'float16' })
    case 'INTERVAL':
      return onBytes(12, { kind: 'interval' })
    case 'UNKNOWN':
      return { kind: 'null' }
    default:
      return undefined
  }
}
