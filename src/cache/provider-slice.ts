// A provider cut down to the rows between two positions, so that a filtered scan can be run again over those alone.
import { clipRanges, type RowRanges } from '../common/row-ranges.ts'
import type { Member, Partition, PartitionReader, Provider } from '../scan/provider.ts'

export interface RowPosition {
  readonly member: number
  readonly row: number
}

/** Cuts a provider down to the rows from `first` to `last`, both included. Rows keep their numbers. */
export function sliceProvider(provider: Provider, first: RowPosition, last: RowPosition): Provider {
  const members = provider.members.slice(first.member, last.member + 1).map((member, i, all): Member => {
    const from = i === 0 ? first.row : 0
    const to = i === all.length - 1 ? last.row + 1 : Number.POSITIVE_INFINITY
    return {
      name: member.name,
      remote: member.remote,
      statistics: member.statistics,
      probes: member.probes,
      partitions: async context =>
        (await member.partitions(context)).flatMap(partition => {
          const { firstRow, deleted } = partition
          const within = (row: number): number => deleted?.liveBefore(row - firstRow) ?? row - firstRow
          const start = Math.max(0, within(from))
          const end = Math.min(partition.numRows, within(to))
          if (start >= end) return []
          return end - start === partition.numRows ? partition : slicePartition(partition, start, end)
        }),
    }
  })
  return { schema: provider.schema, limits: provider.limits, members }
}

function slicePartition(partition: Partition, start: number, end: number): Partition {
  const toSlice = (ranges: RowRanges): RowRanges => clipRanges(ranges, start, end).map(row => row - start)
  const { firstRow, deleted } = partition
  return {
    firstRow: deleted ? firstRow : firstRow + start,
    numRows: end - start,
    deleted: deleted && {
      storedRanges: live => deleted.storedRanges(live.map(row => row + start)),
      liveBefore: row => Math.min(Math.max(deleted.liveBefore(row), start), end) - start,
    },
    // A slice has no statistics, because their counts would be those of the whole partition.
    statistics: async () => () => undefined,
    ordering: partition.ordering,
    unlock: partition.unlock,
    size(fields) {
      const { stored, decoded } = partition.size(fields)
      const share = (end - start) / partition.numRows
      return { stored: Math.ceil(stored * share), decoded: Math.ceil(decoded * share) }
    },
    open(context) {
      const access = partition.open(context)
      return {
        async refine(filter, fields) {
          const { candidates, certain, stage } = await access.refine(filter, fields)
          return { candidates: toSlice(candidates), certain: toSlice(certain), stage }
        },
        reader: (fields, options) => shiftReader(access.reader(fields, options), start),
        close: () => access.close(),
      }
    },
  }
}

function shiftReader(reader: PartitionReader, start: number): PartitionReader {
  const toPartition = (ranges: RowRanges): RowRanges => ranges.map(row => row + start)
  const boundary = reader.boundary?.bind(reader)
  return {
    expect: ranges => reader.expect(toPartition(ranges)),
    boundary: boundary && (row => boundary(row + start) - start),
    read: (ranges, maxBytes) => reader.read(toPartition(ranges), maxBytes),
  }
}
