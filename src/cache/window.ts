// A provider cut down to the rows between two positions, so that a filtered scan can be run again over those alone.
import { clipRanges, type RowRanges } from '../common/row-ranges.ts'
import type { Member, Partition, PartitionReader, Provider } from '../scan/provider.ts'

export interface Position {
  readonly member: number
  readonly row: number
}

/** Both ends are included. Rows keep their numbers. */
export function windowOf(provider: Provider, first: Position, last: Position): Provider {
  const members = provider.members.slice(first.member, last.member + 1).map((member, i, all): Member => {
    const from = i === 0 ? first.row : 0
    const to = i === all.length - 1 ? last.row + 1 : Number.POSITIVE_INFINITY
    return {
      name: member.name,
      remote: member.remote,
      statistics: member.statistics,
      partitions: async context =>
        (await member.partitions(context)).flatMap(partition => {
          const start = Math.max(0, from - partition.firstRow)
          const end = Math.min(partition.numRows, to - partition.firstRow)
          if (start >= end) return []
          return end - start === partition.numRows ? partition : partOf(partition, start, end)
        }),
    }
  })
  return { schema: provider.schema, limits: provider.limits, members }
}

function partOf(partition: Partition, start: number, end: number): Partition {
  const inward = (ranges: RowRanges): RowRanges => clipRanges(ranges, start, end).map(row => row - start)
  return {
    firstRow: partition.firstRow + start,
    numRows: end - start,
    // The counts would be those of the whole partition.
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
          return { candidates: inward(candidates), certain: inward(certain), stage }
        },
        reader: (fields, options) => shifted(access.reader(fields, options), start),
        close: () => access.close(),
      }
    },
  }
}

function shifted(reader: PartitionReader, start: number): PartitionReader {
  const outward = (ranges: RowRanges): RowRanges => ranges.map(row => row + start)
  const boundary = reader.boundary?.bind(reader)
  return {
    expect: ranges => reader.expect(outward(ranges)),
    boundary: boundary && (row => boundary(row + start) - start),
    read: (ranges, maxBytes) => reader.read(outward(ranges), maxBytes),
  }
}
