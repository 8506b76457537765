// The field metadata that marks our types for which Arrow has only a storage type, in both directions.
import type * as arrow from 'apache-arrow'
import { Type } from 'apache-arrow'
import type { DataType } from '../common/data-type.ts'
import { parseObject } from '../common/parse-object.ts'
import { type ArrowHint, crsKeyOf } from '../schema/arrow-hint.ts'

export const EXTENSION_NAME = 'ARROW:extension:name'
export const EXTENSION_METADATA = 'ARROW:extension:metadata'
/** The key that marks an interval. It is no extension type, so other readers see plain bytes and do not warn. */
const OWN_TYPE = 'intarsia:type'
const DEFAULT_CRS = 'OGC:CRS84'

type GeoType = Extract<DataType, { kind: 'geometry' | 'geography' }>

export function markersOf(type: DataType, hint: ArrowHint | undefined): [key: string, value: string][] {
  const extension = (name: string, metadata = ''): [string, string][] => [
    [EXTENSION_NAME, name],
    [EXTENSION_METADATA, metadata],
  ]
  switch (type.kind) {
    case 'uuid':
      return extension('arrow.uuid')
    case 'variant':
      return extension('arrow.parquet.variant')
    case 'geometry':
    case 'geography': {
      const edges = type.kind === 'geography' ? (type.algorithm ?? 'spherical').toLowerCase() : undefined
      return extension('geoarrow.wkb', JSON.stringify({ ...geoArrowCrs(type.crs, hint), edges }))
    }
    case 'interval':
      return [[OWN_TYPE, 'interval']]
    default:
      return []
  }
}

/** Converts a CRS to GeoArrow's form. There no CRS means an unknown one, so Parquet's default is spelled out. */
function geoArrowCrs(crs = DEFAULT_CRS, hint?: ArrowHint): { crs: unknown; crs_type?: string } {
  const key = crsKeyOf(crs)
  const projjson = parseObject(key === undefined ? crs : hint?.get(key))
  if (projjson) return { crs: projjson, crs_type: 'projjson' }
  if (crs.startsWith('srid:')) return { crs: crs.slice('srid:'.length), crs_type: 'srid' }
  return /^(?!projjson:)\w+:[\w.]+$/.test(crs) ? { crs, crs_type: 'authority_code' } : { crs }
}

/** Returns the type that a field's metadata marks, or `storage` if there is no mark or the two do not fit. */
export function markedType(field: arrow.Field, storage: DataType): DataType {
  const name = field.metadata.get(EXTENSION_NAME)
  if (storage.kind === 'fixedBinary') {
    if (name === 'arrow.uuid' && storage.byteWidth === 16) return { kind: 'uuid' }
    if (field.metadata.get(OWN_TYPE) === 'interval' && storage.byteWidth === 12) return { kind: 'interval' }
  }
  if (name === 'geoarrow.wkb' && storage.kind === 'binary') return geoType(field.metadata.get(EXTENSION_METADATA))
  if (name === 'arrow.parquet.variant' && storage.kind === 'struct' && field.typeId === Type.Struct) {
    const parts = storage.fields.map(part => `${part.name} ${part.type.kind}`).sort()
    // A shredded variant stays the struct that it is stored as.
    if (parts.join() === 'metadata binary,value binary') return { kind: 'variant' }
  }
  return storage
}

function geoType(metadata: string | undefined): GeoType {
  const { crs, crs_type, edges = 'planar' } = parseObject(metadata) ?? {}
  const text = typeof crs === 'string' ? (crs_type === 'srid' ? `srid:${crs}` : crs) : crs ? JSON.stringify(crs) : ''
  const kind = edges === 'planar' || edges === null ? 'geometry' : 'geography'
  return {
    kind,
    ...(text && text !== DEFAULT_CRS && { crs: text }),
    ...(kind === 'geography' && edges !== 'spherical' && { algorithm: String(edges).toUpperCase() }),
  }
}
