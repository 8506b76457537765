import type { Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { onDemand } from '../common/on-demand.ts'
import type { StatisticsLookup } from '../common/statistics.ts'
import type { Filter } from '../filter/filter.ts'
import { RangeReader } from '../io/range-reader.ts'
import { type FileContext, RowGroupSource } from '../reader/chunk-source.ts'
import type { RowGroupChunks } from '../reader/row-group-chunks.ts'
import type {
  IgnoredIndex,
  PartitionAccess,
  PartitionReader,
  ReadOptions,
  Refinement,
  RunContext,
} from '../scan/provider.ts'
import { leafTypesOf } from '../schema/build.ts'
import type { FileView } from './file-view.ts'
import { type ReadableRowGroup, RowGroupReader } from './row-group-reader.ts'

/** The half of the door to filters that knows files: their statistics, indexes, bloom filters and dictionaries. */
export const loadFileFilters = /* @__PURE__ */ onDemand('filters', () => import('./refine.ts'))

export interface StoredRowGroup extends ReadableRowGroup {
  readonly chunks: RowGroupChunks
  readonly statistics: () => Promise<StatisticsLookup>
}

/** What the row groups of one file share in a run, so that their requests can be merged and their sizes summed. */
interface FileUse extends FileContext {
  readonly view: FileView
  readonly decoded: { bytes: number }
}

const fileUses = new WeakMap<RunContext, FileUse>()

function fileUseOf(view: FileView, run: RunContext): FileUse {
  let use = fileUses.get(run)
  if (use?.view !== view) {
    const { source, quirks, limits, verifyChecksum } = view.file
    const { counters } = run
    const reader = new RangeReader(source, counters, run.signal)
    use = {
      view,
      source,
      reader,
      quirks,
      limits,
      counters,
      verifyChecksum,
      inflated: { bytes: 0 },
      decoded: { bytes: 0 },
    }
    fileUses.set(run, use)
  }
  return use
}

/** One run's use of one row group. */
export class RowGroupAccess implements PartitionAccess {
  readonly #group: StoredRowGroup
  readonly #use: FileUse
  readonly #source: RowGroupSource
  readonly #readers: RowGroupReader[] = []

  constructor(group: StoredRowGroup, run: RunContext) {
    this.#group = group
    this.#use = fileUseOf(group.view, run)
    this.#source = new RowGroupSource(this.#use, group.chunks)
  }

  async refine(filter: Filter, fields: readonly Field[]): Promise<Refinement> {
    const { view, chunks } = this.#group
    try {
      const { refineRowGroup } = await loadFileFilters()
      const statistics = await this.#group.statistics()
      return await refineRowGroup(
        { view, numRows: chunks.numRows, statistics, sourceOf: leaf => this.#source.sourceOf(leaf) },
        filter,
        fields,
      )
    } catch (error) {
      throw locate(error, chunks.location)
    }
  }

  async ignoredIndexes(fields: readonly Field[], fetches: boolean): Promise<IgnoredIndex[]> {
    const leaves = this.#group.view.nodesFor(fields).flatMap(leafTypesOf)
    if (fetches) await Promise.all(leaves.map(leaf => this.#source.sourceOf(leaf).offsetIndex()))
    return leaves.flatMap(leaf => {
      const source = this.#source.existingSourceOf(leaf)
      const reason = source?.indexFault ?? source?.columnIndexFault
      return reason ? { path: leaf.path, reason } : []
    })
  }

  reader(fields: readonly Field[], options: ReadOptions): PartitionReader {
    const reader = new RowGroupReader(this.#group, this.#source, this.#use.decoded, fields, options)
    this.#readers.push(reader)
    return reader
  }

  close(): void {
    for (const reader of this.#readers.splice(0)) reader.close()
    this.#use.reader.cancel(this.#source)
  }
}
