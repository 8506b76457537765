// A provider cut down to the rows at given positions. An ordinary scan of it fetches only the pages that hold them.
import type { Field } from '../../common/data-type.ts'
import { corrupt } from '../../common/errors.ts'
import { countRows, type RowRanges } from '../../common/row-ranges.ts'
import type { Executor } from '../../scan/parallelism.ts'
import type { Member, Partition, PartitionReader } from '../../scan/provider.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import { countBelow, listParts, strideOf } from './parts.ts'
import type { PickedPlan, QueryScope } from './query-scope.ts'

/** The rows in a page of most writers, by which the bytes to fetch for scattered rows are guessed. */
const PAGE_ROWS = 20_000

/** Columns are shared among workers for the picked rows of a partition whose touched pages store this many bytes. */
const DIVIDED_BYTES = 2 ** 18
/** Rows between picked ones that are decoded and masked out, which costs a reader less than starting a new range. */
const SHORT_GAP = 96

type Rows = Int32Array | Float64Array
type OnRead = (ranges: RowRanges) => void

/** The plan for the rows at `positions`, which ascend, in place of those that pass its filter. */
export async function pickRows(given: PickedPlan, positions: Float64Array, scope: QueryScope): Promise<PickedPlan> {
  const plan = { ...given, filter: undefined }
  const { schema, limits, countsBatches, ordering } = plan.provider
  const stride = strideOf(plan.provider)
  const indices: number[] = []
  for (let at = 0; at < positions.length; at = countBelow(positions, (indices[indices.length - 1] + 1) * stride)) {
    indices.push(Math.floor(positions[at] / stride))
  }
  const picked = new Map<Member, Partition[]>()
  let found = 0
  let workers: Promise<Executor | undefined> | undefined
  for (const { member, partition, start } of await listParts(plan, indices, scope.run)) {
    const own = positions.subarray(countBelow(positions, start), countBelow(positions, start + partition.numRows))
    scope.countPruned(partition, plan)
    if (own.length === 0) continue
    const rows = partition.numRows < 2 ** 31 ? new Int32Array(own.length) : new Float64Array(own.length)
    for (let i = 0; i < own.length; i++) rows[i] = own[i] - start
    let source = partition
    // Remote rows wait for the network, and only this thread fetches those of many partitions at once.
    if (plan.workers !== 0 && !member.remote && touchedBytes(partition, plan.fields, rows) >= DIVIDED_BYTES) {
      workers ??= scope.startWorkers({ ...plan, offset: 0, limit: Number.POSITIVE_INFINITY, consumer: 'caller' })
      source = (await workers)?.divided(partition) ?? partition
    }
    if (!picked.has(member)) picked.set(member, [])
    picked.get(member)?.push(pickedPartition(source, rows, plan.isPicked ? () => {} : counter(partition, scope)))
    found += own.length
  }
  if (found < positions.length) throw corrupt("A file has fewer rows than the table's log says")
  const members = Array.from(picked, ([{ name, remote }, partitions]) => {
    return { name, remote, partitions: async () => partitions }
  })
  return { ...plan, provider: { schema, limits, members, countsBatches, ordering }, workers: 0, isPicked: true }
}

/** Counts the reads of a partition in the query's metrics, unless an earlier pass has counted its rows. */
function counter(partition: Partition, scope: QueryScope): OnRead {
  let isFirstUse: boolean | undefined
  let counted = 0
  return ranges => {
    const end = ranges[ranges.length - 1]
    isFirstUse ??= scope.countRead(partition)
    if (!isFirstUse || end <= counted) return
    counted = end
    scope.run.counters.rowsDecoded += countRows(ranges)
    scope.run.counters.batchesRead++
  }
}

function pickedPartition(partition: Partition, rows: Rows, onRead: OnRead): Partition {
  const { firstRow, numRows, deleted, unlock } = partition
  return {
    firstRow,
    numRows: rows.length,
    // The counts in the partition's statistics are not those of the picked rows.
    statistics: async () => () => undefined,
    get ordering() {
      return partition.ordering
    },
    unlock,
    // The rows that are not picked are left out as deleted ones are, so the others keep their numbers.
    deleted: {
      storedRanges: ranges => deleted?.storedRanges(rangesOf(rows, ranges)) ?? rangesOf(rows, ranges),
      liveBefore: row => countBelow(rows, deleted?.liveBefore(row) ?? row),
    },
    size: fields => ({
      stored: touchedBytes(partition, fields, rows),
      decoded: (partition.size(fields).decoded * rows.length) / numRows,
    }),
    open(context) {
      const access = partition.open(context)
      return {
        refine: async () => ({ candidates: [0, rows.length], certain: [] }),
        reader: (fields, options) => pickedReader(access.reader(fields, options), rows, onRead),
        close: () => access.close(),
      }
    },
  }
}

/** About how many stored bytes the pages that hold the rows have. */
function touchedBytes(partition: Partition, fields: readonly Field[], rows: Rows): number {
  return Math.ceil(partition.size(fields).stored * Math.min(1, (rows.length * PAGE_ROWS) / partition.numRows))
}

function pickedReader(reader: PartitionReader, rows: Rows, onRead: OnRead): PartitionReader {
  const boundary = reader.boundary?.bind(reader)
  const gap = reader.takesMask ? SHORT_GAP : 0
  return {
    expect: ranges => reader.expect(rangesOf(rows, ranges, gap)),
    boundary: boundary && (row => countBelow(rows, boundary(rows[row]))),
    async read(ranges, maxBytes) {
      const whole = rangesOf(rows, ranges, gap)
      const share = countRows(ranges) / countRows(whole)
      const vectors = await reader.read(whole, maxBytes, share < 1 ? maskOf(rows, ranges, whole) : undefined)
      if (typeof vectors === 'number') return Math.max(1, Math.floor(vectors * share))
      onRead(ranges)
      return vectors
    },
  }
}

/** The rows of the whole partition that `ranges` of the picked `rows` stand for, and gaps of up to `gap` between them. */
function rangesOf(rows: Rows, ranges: RowRanges, gap = 0): RowRanges {
  const whole: number[] = []
  for (let r = 0; r < ranges.length; r += 2) {
    for (let i = ranges[r]; i < ranges[r + 1]; i++) {
      const row = rows[i]
      if (whole.length > 0 && row - whole[whole.length - 1] <= gap) whole[whole.length - 1] = row + 1
      else whole.push(row, row + 1)
    }
  }
  return whole
}

/** A bit for each row of `whole`, set for those that `ranges` of the picked `rows` stand for. */
function maskOf(rows: Rows, ranges: RowRanges, whole: RowRanges): Uint8Array {
  const mask = newBitmap(countRows(whole))
  let range = 0
  // Taken from a row in the current range of `whole`, this gives its bit.
  let shift = whole[0]
  for (let r = 0; r < ranges.length; r += 2) {
    for (let i = ranges[r]; i < ranges[r + 1]; i++) {
      for (; rows[i] >= whole[range + 1]; range += 2) shift += whole[range + 2] - whole[range + 1]
      setBit(mask, rows[i] - shift)
    }
  }
  return mask
}
