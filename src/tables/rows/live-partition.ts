// A row group without its deleted rows. It simply has fewer rows, so counts, offsets and samples need not know why.
import type { Field } from '../../common/data-type.ts'
import { countRows, type RowRanges } from '../../common/row-ranges.ts'
import type { LeafStatistics, StatisticsLookup } from '../../common/statistics.ts'
import type { Partition, PartitionAccess, PartitionReader, RunContext } from '../../scan/provider.ts'
import { copyBits, fullBitmap, newBitmap } from '../../vectors/bitmap.ts'
import type { LiveRows } from './live-rows.ts'
import { WrappedPartition } from './wrapped-partition.ts'

/** A gap shorter than this is decoded and dropped, which costs less than making the reader skip it. */
const SHORT_GAP = 64

export class LivePartition extends WrappedPartition implements Partition {
  constructor(
    inner: Partition,
    readonly deleted: LiveRows,
  ) {
    super(inner, deleted.count)
  }

  readonly statistics = async (): Promise<StatisticsLookup> => {
    const stored = await this.inner.statistics()
    return path => {
      const known = stored(path)
      return known && ofSomeRows(known, this.inner.numRows, this.numRows)
    }
  }

  size(fields: readonly Field[]): { stored: number; decoded: number } {
    const { stored, decoded } = this.inner.size(fields)
    return { stored, decoded: Math.ceil((decoded * this.numRows) / this.inner.numRows) }
  }

  open(context: RunContext): PartitionAccess {
    const { deleted } = this
    const access = this.inner.open(context)
    return {
      async refine(filter, fields) {
        const { candidates, certain, stage } = await access.refine(filter, fields)
        return { candidates: deleted.liveRanges(candidates), certain: deleted.liveRanges(certain), stage }
      },
      reader: (fields, options) => liveReader(access.reader(fields, options), deleted),
      ignoredIndexes: access.ignoredIndexes?.bind(access),
      close: () => access.close(),
    }
  }
}

/** What the statistics of `storedRows` rows still say of `liveRows` of them. Bounds hold, but may no longer occur. */
function ofSomeRows(known: LeafStatistics, storedRows: number, liveRows: number): LeafStatistics {
  const { valueCount, nullCount, nanCount } = known
  const isAllNull = nullCount === storedRows && valueCount === storedRows
  const ifZero = (count?: number) => (count === 0 ? 0 : undefined)
  const counts = isAllNull
    ? { valueCount: liveRows, nullCount: liveRows }
    : { valueCount: undefined, nullCount: ifZero(nullCount) }
  return { ...known, ...counts, nanCount: ifZero(nanCount), exact: false }
}

function liveReader(reader: PartitionReader, rows: LiveRows): PartitionReader {
  const { takesMask } = reader
  return {
    takesMask,
    expect: live => reader.expect(acrossShortGaps(rows.storedRanges(live))),
    async read(live, maxBytes, liveMask) {
      const wanted = rows.storedRanges(live)
      const ranges = takesMask ? acrossShortGaps(wanted) : wanted
      const mask = ranges.length < wanted.length ? maskOf(wanted, countRows(ranges), liveMask) : liveMask
      const vectors = await reader.read(ranges, maxBytes, mask)
      if (typeof vectors !== 'number') return vectors
      return Math.max(1, Math.floor((vectors * countRows(live)) / countRows(ranges)))
    },
  }
}

function acrossShortGaps(wanted: RowRanges): RowRanges {
  const ranges: number[] = []
  for (let i = 0; i < wanted.length; i += 2) {
    if (i > 0 && wanted[i] - wanted[i - 1] < SHORT_GAP) ranges[ranges.length - 1] = wanted[i + 1]
    else ranges.push(wanted[i], wanted[i + 1])
  }
  return ranges
}

/** A bit for each of the `length` rows of `acrossShortGaps(wanted)`: clear in the gaps, and else as in `liveMask`. */
function maskOf(wanted: RowRanges, length: number, liveMask: Uint8Array | undefined): Uint8Array {
  const mask = liveMask ? newBitmap(length) : fullBitmap(length)
  for (let i = 0, at = 0, live = 0; i < wanted.length; i += 2) {
    const gap = i > 0 ? wanted[i] - wanted[i - 1] : SHORT_GAP
    if (gap < SHORT_GAP) for (const end = at + gap; at < end; at++) mask[at >>> 3] &= ~(1 << (at & 7))
    const rows = wanted[i + 1] - wanted[i]
    if (liveMask) copyBits(liveMask, live, live + rows, mask, at)
    live += rows
    at += rows
  }
  return mask
}
