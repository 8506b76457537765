// Providers cut down to some of their rows, so that a scan can be run again over those alone.
import { clipRanges, type RowRanges } from '../common/row-ranges.ts'
import type { Member, Partition, PartitionAccess, PartitionReader, Provider } from '../scan/provider.ts'

export interface RowPosition {
  readonly member: number
  readonly row: number
}

/** A partition, with the number of rows that an unfiltered scan gives before it. */
export interface PlacedPartition {
  readonly member: Member
  readonly partition: Partition
  readonly start: number
}

type Open = (partition: Partition) => PartitionAccess

/** Cuts a provider down to the rows from `start` up to `end` of an unfiltered scan. */
export function sliceRows(
  { schema, limits }: Provider,
  places: readonly PlacedPartition[],
  start: number,
  end: number,
  open: Open,
): Provider {
  let first = 0
  for (let step = 2 ** 30; step > 0; step >>>= 1) if (places[first + step]?.start <= start) first += step
  const members: Member[] = []
  for (let i = first; places[i]?.start < end; i++) {
    const { member, partition, start: at } = places[i]
    const slice = slicePartition(partition, Math.max(0, start - at), Math.min(partition.numRows, end - at), open)
    members.push({ name: member.name, remote: member.remote, partitions: async () => [slice] })
  }
  return { schema, limits, members }
}

/** Cuts a provider down to the rows from `first` to `last`, both included. Rows keep their numbers. */
export function sliceProvider(provider: Provider, first: RowPosition, last: RowPosition, open: Open): Provider {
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
          return start < end ? slicePartition(partition, start, end, open) : []
        }),
    }
  })
  return { schema: provider.schema, limits: provider.limits, members }
}

function slicePartition(partition: Partition, start: number, end: number, open: Open): Partition {
  const toSlice = (ranges: RowRanges): RowRanges => clipRanges(ranges, start, end).map(row => row - start)
  const { firstRow, deleted } = partition
  return {
    firstRow: deleted ? firstRow : firstRow + start,
    numRows: end - start,
    deleted: deleted && {
      storedRanges: live => deleted.storedRanges(live.map(row => row + start)),
      liveBefore: row => Math.min(Math.max(deleted.liveBefore(row), start), end) - start,
    },
    // A part has no statistics, because their counts would be those of the whole partition.
    statistics: end - start === partition.numRows ? () => partition.statistics() : async () => () => undefined,
    ordering: partition.ordering,
    unlock: partition.unlock,
    size(fields) {
      const { stored, decoded } = partition.size(fields)
      const share = (end - start) / partition.numRows
      return { stored: Math.ceil(stored * share), decoded: Math.ceil(decoded * share) }
    },
    open() {
      const access = open(partition)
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
    read: (ranges, maxBytes, mask) => reader.read(toPartition(ranges), maxBytes, mask),
    takesMask: reader.takesMask,
  }
}
