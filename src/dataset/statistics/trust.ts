// Decides which of a file's statistics are true. Whatever is in doubt is left out, which costs time and never rows.

import { compareBytes, type LeafStatistics } from '../../common/statistics.ts'
import { isFloat } from '../../filter/domain.ts'
import type { ColumnIndex } from '../../format/column-index.ts'
import type { ColumnChunk, Footer } from '../../format/metadata.ts'
import { type StatisticsQuirks, statisticsQuirks } from '../../format/statistics-quirks.ts'
import type { LeafColumn, ParquetType } from '../../schema/parquet-type.ts'
import { type DecodedBounds, decodeBounds } from './bounds.ts'

/** What a file says about a chunk or a page. */
interface StatedStatistics {
  /** Level entries, where known. */
  readonly entries?: number
  readonly nullCount?: number
  readonly nanCount?: number
  /** Entries by definition level. */
  readonly histogram?: readonly number[]
  readonly bounds?: DecodedBounds
}

/** The writer that was last asked about. The files of a dataset nearly always share one. */
let latest: { createdBy: string | undefined; quirks: StatisticsQuirks } | undefined

function quirksOf({ createdBy }: Footer): StatisticsQuirks {
  if (!latest || latest.createdBy !== createdBy) latest = { createdBy, quirks: statisticsQuirks(createdBy) }
  return latest.quirks
}

export function chunkStatistics(
  footer: Footer,
  node: ParquetType,
  chunk: ColumnChunk,
  numRows: number,
): LeafStatistics {
  if (node.leaf?.unsupported || (node.repetitionLevel === 0 && chunk.numValues !== numRows)) return {}
  const { min, max, minExact, maxExact, legacyMin, legacyMax, nullCount, nanCount } = chunk.statistics ?? {}
  let bounds: DecodedBounds | undefined
  if (min && max && boundsHold(footer, node, min, max, nanCount, false)) {
    bounds = decodeBounds(node, min, max, minExact === true && maxExact === true)
  } else if (legacyMin && legacyMax && boundsHold(footer, node, legacyMin, legacyMax, nanCount, true)) {
    bounds = decodeBounds(node, legacyMin, legacyMax, false)
  }
  const entries = chunk.numValues
  const histogram = chunk.sizeStatistics?.definitionLevelHistogram
  return trustedStatistics(quirksOf(footer), node, { entries, nullCount, nanCount, histogram, bounds }) ?? {}
}

/** One entry per data page, or undefined if the index contradicts itself, the schema or the chunk. */
export function pageStatistics(
  footer: Footer,
  node: ParquetType,
  chunk: ColumnChunk,
  index: ColumnIndex,
  pageRows: readonly number[],
): LeafStatistics[] | undefined {
  const { nullPages, minValues, maxValues, nullCounts, nanCounts } = index
  const lists = [nullPages, minValues, maxValues, nullCounts, nanCounts]
  if (node.leaf?.unsupported || lists.some(list => list && list.length !== pageRows.length)) return undefined
  const quirks = quirksOf(footer)
  const isFlat = node.repetitionLevel === 0
  const chunkNulls = chunk.statistics?.nullCount
  if (isFlat && !quirks.nullCountsTooHigh && chunkNulls !== undefined && nullCounts?.every(count => count >= 0)) {
    if (sum(nullCounts) !== chunkNulls) return undefined
  }
  const flaggedRows = sum(pageRows.filter((_, page) => nullPages[page]))
  const areFlagsBacked = nullCounts !== undefined || (chunkNulls !== undefined && chunkNulls >= flaggedRows)
  const cutLength = cutLengthOf(quirks, node, chunk, maxValues)
  const levels = node.definitionLevel + 1
  const histograms = index.definitionLevelHistograms
  const hasHistograms = histograms?.length === levels * pageRows.length && sum(histograms) === chunk.numValues

  const pages: LeafStatistics[] = []
  for (const [page, rows] of pageRows.entries()) {
    const histogram = hasHistograms ? histograms.slice(page * levels, (page + 1) * levels) : undefined
    const entries = isFlat ? rows : histogram && sum(histogram)
    const nanCount = countAt(nanCounts, page)
    let nullCount = countAt(nullCounts, page)
    let bounds: DecodedBounds | undefined
    if (!nullPages[page]) {
      if (isFlat && nullCount === rows && rows > 0 && !quirks.nullCountsTooHigh) return undefined
      const min = minValues[page]
      const max = maxValues[page].length < cutLength ? maxValues[page] : raised(node, maxValues[page])
      if (max && boundsHold(footer, node, min, max, nanCount, false)) bounds = decodeBounds(node, min, max, false)
    } else if (!(quirks.nanSpoilsBounds && isFloat(node.type))) {
      if (
        node.definitionLevel === 0 ||
        (nullCounts && !nullCount) ||
        (isFlat && !areFlagsBacked && !isFloat(node.type))
      )
        return undefined
      if (isFlat && (nullCount ?? rows) !== rows) return undefined
      // A float page has no bounds when it is all NaN either, so there the flag needs a count to back it.
      if (isFlat && !isFloat(node.type)) nullCount = rows
    }
    const statistics = trustedStatistics(quirks, node, { entries, nullCount, nanCount, histogram, bounds })
    if (!statistics) return undefined
    pages.push(statistics)
  }
  return pages
}

/**
 * The length from which a page's maximum may have been cut short without being raised; Infinity if none was. Such
 * maxima are the longest in the index, and may fall below the chunk's own.
 */
function cutLengthOf(
  quirks: StatisticsQuirks,
  { leaf }: ParquetType,
  { statistics }: ColumnChunk,
  maxValues: readonly Uint8Array[],
): number {
  if (leaf?.physicalType !== 'BYTE_ARRAY') return Number.POSITIVE_INFINITY
  const chunkMax = statistics?.max
  const isCutFromChunkMax = (max: Uint8Array): boolean =>
    chunkMax !== undefined &&
    max.length > 0 &&
    max.length < chunkMax.length &&
    compareBytes(max, chunkMax.subarray(0, max.length)) === 0
  const isSuspect =
    quirks.unprovenPageIndex ||
    (maxValues.some(isCutFromChunkMax) && maxValues.every(max => compareBytes(max, chunkMax as Uint8Array) < 0))
  return isSuspect ? maxValues.reduce((longest, max) => Math.max(longest, max.length), 1) : Number.POSITIVE_INFINITY
}

/** The least bound above all that begins with `prefix`. Undefined if there is none, or if bytes do not give the order. */
function raised({ type }: ParquetType, prefix: Uint8Array): Uint8Array | undefined {
  const last = prefix.findLastIndex(byte => byte < 0xff)
  return last < 0 || type.kind === 'decimal'
    ? undefined
    : prefix.subarray(0, last + 1).map((byte, i) => (i < last ? byte : byte + 1))
}

/** Whether every value of the chunk is in its dictionary. */
export function isFullyDictionaryEncoded({ encodingStats, encodings }: ColumnChunk): boolean {
  if (encodingStats?.length) {
    const dataPages = encodingStats.filter(({ pageType, count }) => pageType !== 'DICTIONARY_PAGE' && count > 0)
    return dataPages.length > 0 && dataPages.every(({ encoding }) => encoding.endsWith('_DICTIONARY'))
  }
  // With RLE_DICTIONARY the dictionary page is PLAIN, which cannot be told from a fallback to PLAIN data pages.
  const harmless = ['PLAIN_DICTIONARY', 'RLE', 'BIT_PACKED']
  return encodings.includes('PLAIN_DICTIONARY') && encodings.every(encoding => harmless.includes(encoding))
}

/** Whether a pair was found in the order that filters use. `deprecated` is for the pair that predates column orders. */
function boundsHold(
  footer: Footer,
  node: ParquetType,
  min: Uint8Array,
  max: Uint8Array,
  nanCount: number | undefined,
  deprecated: boolean,
): boolean {
  const { index, physicalType, annotationIgnored } = node.leaf as LeafColumn
  const { kind } = node.type
  const quirks = quirksOf(footer)
  const order = deprecated ? undefined : footer.columnOrders?.[index]
  if (annotationIgnored) return false
  if (physicalType === 'INT96') return order === 'INT96_TIMESTAMP_ORDER'
  if (order && order !== 'TYPE_ORDER' && !(order === 'IEEE_754_TOTAL_ORDER' && isFloat(node.type))) return false

  const isBytes = physicalType.endsWith('BYTE_ARRAY')
  const isUnsigned = kind.startsWith('uint')
  if (isBytes && (quirks.badBinaryBounds || (deprecated && quirks.unidentified))) return false
  if (isBytes && kind === 'decimal') {
    if (physicalType === 'BYTE_ARRAY' ? quirks.badVariableDecimalBounds : quirks.badFixedDecimalBounds) return false
  }
  if (isUnsigned && quirks.badUnsignedBounds) return false
  if (isFloat(node.type) && quirks.nanSpoilsBounds && nanCount !== 0) return false

  // Signed numbers have had one order in every version of the format, and equal bounds are the same in any order.
  if (!isBytes && !isUnsigned) return true
  return (order !== undefined && !quirks.signedBoundsOnly) || compareBytes(min, max) === 0
}

/** The stated statistics that can be trusted, or undefined if they contradict each other. */
function trustedStatistics(
  quirks: StatisticsQuirks,
  node: ParquetType,
  stated: StatedStatistics,
): LeafStatistics | undefined {
  const counts = countSlots(quirks, node, stated)
  if (!counts) return undefined
  const { valueCount, nullCount } = counts
  if (node.type.kind === 'null') return { valueCount, nullCount: valueCount }
  const nanCount = isFloat(node.type) ? stated.nanCount : undefined
  const { bounds } = stated
  if (valueCount !== undefined) {
    const ordered = valueCount - (nullCount ?? 0) - (nanCount ?? 0)
    if (ordered < 0 || (ordered === 0 && bounds)) return undefined
  }
  return { valueCount, nullCount, nanCount, ...bounds }
}

function countSlots(
  quirks: StatisticsQuirks,
  node: ParquetType,
  stated: StatedStatistics,
): Pick<LeafStatistics, 'valueCount' | 'nullCount'> | undefined {
  const { slotDefinitionLevel } = node.leaf as LeafColumn
  const { entries, nullCount: statedNulls, histogram } = stated
  const isFlat = node.repetitionLevel === 0
  if (histogram?.length === node.definitionLevel + 1 && sum(histogram) === entries) {
    const valueCount = sum(histogram.slice(slotDefinitionLevel))
    const nullCount = valueCount - histogram[node.definitionLevel]
    return isFlat && (statedNulls ?? nullCount) !== nullCount ? undefined : { valueCount, nullCount }
  }
  const neverNull = slotDefinitionLevel === node.definitionLevel
  // Under a list, writers disagree on whether empty lists and null ancestors count as nulls.
  if (!isFlat) return { nullCount: neverNull ? 0 : undefined }
  if (neverNull) return statedNulls && !quirks.nullCountsTooHigh ? undefined : { valueCount: entries, nullCount: 0 }
  // A count that errs in one direction is still right at the far end of its range.
  const inDoubt =
    (quirks.nullCountsTooHigh && statedNulls !== 0) || (quirks.nullCountsTooLow && statedNulls !== entries)
  return { valueCount: entries, nullCount: inDoubt ? undefined : statedNulls }
}

function countAt(counts: readonly number[] | undefined, page: number): number | undefined {
  return counts && counts[page] >= 0 ? counts[page] : undefined
}

function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0)
}
