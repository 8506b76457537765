// Where the geometries of a row group lie: by its geospatial statistics, or by a GeoParquet covering column.
import type { LeafStatistics } from '../../common/statistics.ts'
import type { ColumnChunk, Footer } from '../../format/metadata.ts'
import { POINT, POLYGON } from '../../geo/wkb.ts'
import { nodeAt } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'

type Extent = LeafStatistics['extent']

/** The parts used of a column's entry in the footer's `geo` JSON. No member has been checked. */
interface GeoColumn {
  readonly edges?: unknown
  readonly bbox?: unknown
  readonly covering?: { readonly bbox?: Record<string, unknown> }
}

/** The relative error of a coordinate that was rounded to float32, with room to spare. */
const FLOAT32_ERROR = 2 ** -22

const geoColumns = new WeakMap<Footer, Record<string, GeoColumn | undefined> | undefined>()

export function storedExtent({ type }: ParquetType, { geospatialStatistics }: ColumnChunk): Extent {
  const { bbox, types = [] } = geospatialStatistics ?? {}
  if (!bbox || (type.kind !== 'geometry' && type.kind !== 'geography')) return undefined
  const { xmin, ymin, xmax, ymax } = bbox
  if (!(ymin <= ymax) || Number.isNaN(xmin) || Number.isNaN(xmax)) return undefined
  const allUpTo = (last: number): boolean => types.length > 0 && types.every(code => code % 1000 <= last)
  if (type.kind === 'geography') {
    // Edges on an ellipsoid bulge a little differently from the great circles that rows are tested with.
    return type.algorithm && !allUpTo(POINT) ? undefined : { box: [xmin, ymin, xmax, ymax], edges: 'spherical' }
  }
  // A geometry with parts on both sides of the gap in a wrapped box has an envelope that spans the gap.
  const holdsX = xmin <= xmax || allUpTo(POLYGON)
  return { box: holdsX ? [xmin, ymin, xmax, ymax] : [-Infinity, ymin, Infinity, ymax], edges: 'planar' }
}

export function coveredExtent(
  { footer, root }: { footer: Footer; root: ParquetType },
  node: ParquetType,
  statisticsOf: (leaf: ParquetType) => LeafStatistics,
): Extent {
  const column = node.path.length === 1 ? geoColumnsOf(footer)?.[node.name] : undefined
  const covering = column?.covering?.bbox
  if (!covering) return undefined
  const { nullCount = 0 } = statisticsOf(node)
  const [xmin, ymin, xmax, ymax] = ['xmin', 'ymin', 'xmax', 'ymax'].map(side => {
    const path = covering[side]
    const leaf = Array.isArray(path) ? nodeAt(root, path) : undefined
    if (leaf?.type.kind !== 'float32' && leaf?.type.kind !== 'float64') return undefined
    const known = statisticsOf(leaf)
    // More nulls here than among the geometries would mean that some have no box.
    if (known.min === undefined || known.max === undefined || (known.nullCount ?? 0) > nullCount) return undefined
    const [min, max] = [known.min as number, known.max as number]
    const error = leaf.type.kind === 'float32' ? FLOAT32_ERROR : 0
    return { min, max, below: min * (1 - Math.sign(min) * error), above: max * (1 + Math.sign(max) * error) }
  })
  if (!xmin || !ymin || !xmax || !ymax) return undefined

  // GeoParquet forbids a box that crosses the antimeridian, whose xmin is above its xmax. These are the signs of one.
  const whole = Array.isArray(column.bbox) ? column.bbox : []
  const hasRoomForOne = xmin.max - xmax.min >= 180 && xmin.max <= 180 && xmax.min >= -180
  const mayWrap =
    hasRoomForOne ||
    xmin.max > xmax.max ||
    xmax.min < xmin.min ||
    whole[0] > whole[whole.length / 2] ||
    column.edges === 'spherical'
  return {
    box: [mayWrap ? -Infinity : xmin.below, ymin.below, mayWrap ? Infinity : xmax.above, ymax.above],
    edges: 'planar',
  }
}

function geoColumnsOf(footer: Footer): Record<string, GeoColumn | undefined> | undefined {
  if (!geoColumns.has(footer)) {
    try {
      geoColumns.set(footer, JSON.parse(footer.keyValues.get('geo') ?? '{}').columns)
    } catch {
      geoColumns.set(footer, undefined)
    }
  }
  return geoColumns.get(footer)
}
