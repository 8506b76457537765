import type { TimeUnit } from '../common/data-type.ts'
import {
  CONVERTED_TYPES,
  EDGE_ALGORITHMS,
  LOGICAL_TYPES,
  PHYSICAL_TYPES,
  REPETITIONS,
} from '../common/parquet-enums.ts'
import type { LogicalType, SchemaElement } from './metadata.ts'
import type { Draft, ThriftReader } from './thrift.ts'

const TIME_UNITS: readonly (TimeUnit | undefined)[] = [undefined, 'ms', 'us', 'ns']

export function readSchemaElement(reader: ThriftReader): SchemaElement {
  const element: Draft<SchemaElement> = {}
  for (let id = reader.field(0); reader.type; id = reader.field(id)) {
    if (id === 1) element.physicalType = reader.member(PHYSICAL_TYPES)
    else if (id === 2) element.typeLength = reader.count()
    else if (id === 3) element.repetition = reader.member(REPETITIONS)
    else if (id === 4) element.name = reader.string()
    else if (id === 5) element.numChildren = reader.int()
    else if (id === 6) element.convertedType = reader.member(CONVERTED_TYPES)
    else if (id === 7) element.scale = reader.int()
    else if (id === 8) element.precision = reader.int()
    else if (id === 9) element.fieldId = reader.count()
    else if (id === 10) element.logicalType = reader.union(member => readLogicalType(reader, member))
    else reader.skip()
  }
  reader.required(element.name, "a field's name")
  element.numChildren = reader.natural(element.numChildren ?? 0, "a field's number of children")
  return element as SchemaElement
}

export function isLeafElement(element: SchemaElement): boolean {
  return element.numChildren === 0 && element.physicalType !== undefined
}

function readLogicalType(reader: ThriftReader, member: number): LogicalType {
  const kind = LOGICAL_TYPES[member] || `UNKNOWN(${member})`
  const type: Draft<LogicalType> = { kind }
  const isTemporal = kind === 'TIME' || kind === 'TIMESTAMP'
  reader.struct(() => {
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (kind === 'DECIMAL' && id === 1) type.scale = reader.int()
      else if (kind === 'DECIMAL' && id === 2) type.precision = reader.int()
      else if (isTemporal && id === 1) type.utc = reader.bool()
      else if (isTemporal && id === 2) type.unit = TIME_UNITS[reader.unionId() ?? 0]
      else if (kind === 'INTEGER' && id === 1) type.bitWidth = reader.int()
      else if (kind === 'INTEGER' && id === 2) type.signed = reader.bool()
      else if ((kind === 'GEOMETRY' || kind === 'GEOGRAPHY') && id === 1) type.crs = reader.string()
      else if (kind === 'GEOGRAPHY' && id === 2) type.algorithm = reader.member(EDGE_ALGORITHMS)
      else reader.skip()
    }
  })
  return type as LogicalType
}
