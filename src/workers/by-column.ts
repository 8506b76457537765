// A row group whose columns several workers decode side by side. The scan of it runs on the coordinator as usual, and
// only its reads are sent out, so that all workers cut their batches at the same rows.
import { shrunkRowCount } from '../common/byte-budget.ts'
import type { Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import type { FieldPath } from '../common/field-path.ts'
import { checkLimit } from '../common/limits.ts'
import { countRows, type RowRanges } from '../common/row-ranges.ts'
import { conform } from '../compute/conform.ts'
import { mergeVectors } from '../compute/merge.ts'
import { asRowGroup } from '../dataset/file-reference.ts'
import type { Filter } from '../filter/filter.ts'
import { Unpacker } from '../handles/pack.ts'
import type { PlainVector } from '../handles/plain.ts'
import type { Partition, PartitionAccess, PartitionReader, ReadOptions, Refinement } from '../scan/provider.ts'
import { findByName } from '../schema/find-by-name.ts'
import { projectFields } from '../schema/project.ts'
import { byteLengthOf } from '../vectors/size.ts'
import type { Vector } from '../vectors/vector.ts'
import type { ReaderSetup, ReadRequest, RefineRequest } from './protocol.ts'
import { MAX_RETRIES, type WorkerConnection, type WorkerGroup } from './worker-group.ts'
import { columnUnitsOf } from './worker-plan.ts'

export function dividedByColumn(group: WorkerGroup, partition: Partition): Partition {
  const { firstRow, numRows, deleted, statistics, ordering, unlock } = partition
  return {
    firstRow,
    numRows,
    deleted,
    statistics,
    ordering,
    unlock,
    size: fields => partition.size(fields),
    open: () => new DividedAccess(group, partition),
  }
}

/** The columns of a reader that one worker decodes. */
interface ColumnShare {
  readonly worker: number
  readonly fields: readonly Field[]
  /** The fields of this share and of those before it. */
  readonly merged: readonly Field[]
  opened?: { connection: WorkerConnection; reader: number; unpacker: Unpacker; expected?: RowRanges }
}

class DividedAccess implements PartitionAccess {
  readonly #group: WorkerGroup
  readonly #partition: Partition
  readonly #id: number
  readonly #connections = new Set<WorkerConnection>()

  constructor(group: WorkerGroup, partition: Partition) {
    this.#group = group
    this.#partition = partition
    this.#id = group.newId()
  }

  refine(filter: Filter, fields: readonly Field[]): Promise<Refinement> {
    return this.#withRetries(0, connection => {
      const request: RefineRequest = { ...connection.addressOf(this.#partition), access: this.#id, filter, fields }
      return connection.link.call<Refinement>('refine', request)
    })
  }

  reader(fields: readonly Field[], options: ReadOptions): PartitionReader {
    const shares = this.#divide(fields)
    let expected: RowRanges | undefined
    return {
      expect(ranges) {
        expected = ranges
      },
      read: async (ranges, maxBytes) => {
        const results = await Promise.allSettled(
          shares.map(share => this.#read(share, options, expected, ranges, maxBytes)),
        )
        // Which of two failures is raised must not depend on which worker was faster.
        const parts = results.map(result => {
          if (result.status === 'rejected') throw result.reason
          return result.value
        })
        const fitting = parts.filter(part => typeof part === 'number')
        if (fitting.length > 0) return Math.min(...fitting)
        try {
          return this.#fit(join(shares, parts as Vector[][], fields), countRows(ranges), maxBytes)
        } catch (error) {
          throw locate(error, asRowGroup(this.#partition).chunks.location)
        }
      },
    }
  }

  close(): void {
    for (const { link } of this.#connections) link.notify('closeAccess', this.#id)
  }

  /** Shares out the columns: the largest first, each to the worker that has the fewest bytes so far. */
  #divide(fields: readonly Field[]): ColumnShare[] {
    const loads = Array.from({ length: this.#group.workers.count }, () => ({ bytes: 0, paths: [] as FieldPath[] }))
    const units = columnUnitsOf(fields).map(path => {
      const { stored, decoded } = this.#partition.size(projectFields(fields, [path]))
      return { path, bytes: 1 + stored + decoded }
    })
    for (const { path, bytes } of units.sort((a, b) => b.bytes - a.bytes)) {
      const least = loads.reduce((a, b) => (b.bytes < a.bytes ? b : a))
      least.bytes += bytes
      least.paths.push(path)
    }
    const used = loads.map(({ paths }) => paths).filter(paths => paths.length > 0)
    if (used.length === 1) return [{ worker: 0, fields, merged: fields }]
    return used.map((paths, worker) => ({
      worker,
      fields: projectFields(fields, paths),
      merged: worker === used.length - 1 ? fields : projectFields(fields, used.slice(0, worker + 1).flat()),
    }))
  }

  #read(
    share: ColumnShare,
    options: ReadOptions,
    expected: RowRanges | undefined,
    ranges: RowRanges,
    maxBytes: number,
  ): Promise<Vector[] | number> {
    const { fields } = share
    const access = this.#id
    return this.#withRetries(share.worker, async connection => {
      if (share.opened?.connection !== connection) {
        const reader = this.#group.newId()
        const setup: ReaderSetup = {
          ...connection.addressOf(this.#partition),
          access,
          reader,
          fields,
          options: { ...options, lend: undefined },
        }
        connection.link.notify('openReader', setup)
        share.opened = { connection, reader, unpacker: new Unpacker() }
      }
      const { opened } = share
      const request: ReadRequest = {
        access,
        reader: opened.reader,
        ranges,
        maxBytes,
        expected: expected === opened.expected ? undefined : expected,
      }
      opened.expected = expected
      const columns = await connection.link.call<PlainVector[] | number>('read', request)
      return typeof columns === 'number' ? columns : opened.unpacker.vectors(fields, columns)
    })
  }

  /** Holds the joined columns to `maxBytes`, since each worker has checked only its own share. */
  #fit(vectors: Vector[], rows: number, maxBytes: number): Vector[] | number {
    const bytes = vectors.reduce((sum, vector) => sum + byteLengthOf(vector), 0)
    if (rows === 1) checkLimit(this.#group.plan.provider.limits, 'rowBytes', bytes, "A row's size")
    return rows > 1 && bytes > maxBytes ? shrunkRowCount(rows, bytes, maxBytes) : vectors
  }

  async #withRetries<T>(worker: number, work: (connection: WorkerConnection) => Promise<T>): Promise<T> {
    for (let losses = 0; ; losses++) {
      const connection = this.#group.connection(worker)
      this.#connections.add(connection)
      try {
        return await connection.link.whileAwaited(work(connection))
      } catch (error) {
        if (!this.#group.isWorkerLoss(error)) throw error
        if (losses === MAX_RETRIES) throw locate(error, asRowGroup(this.#partition).chunks.location)
      }
    }
  }
}

function join(shares: readonly ColumnShare[], parts: readonly Vector[][], fields: readonly Field[]): Vector[] {
  const columns = new Map<string, Vector>()
  for (const [i, share] of shares.entries()) {
    for (const [k, { name }] of share.fields.entries()) {
      const earlier = columns.get(name)
      const { type } = findByName(share.merged, name) as Field
      columns.set(name, earlier ? mergeVectors(type, earlier, parts[i][k], [name]) : parts[i][k])
    }
  }
  return fields.map(({ name, type }) => conform(columns.get(name) as Vector, type, [name]))
}
