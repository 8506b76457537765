import type { Field } from '../common/data-type.ts'
import { type ErrorLocation, locate } from '../common/errors.ts'
import { checkLimit } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import { clipRanges, countRows, type RowRanges } from '../common/row-ranges.ts'
import type { StatisticsLookup } from '../common/statistics.ts'
import { conform } from '../compute/conform.ts'
import type { ColumnDecryptor } from '../crypto/column-decryptor.ts'
import type { Filter } from '../filter/filter.ts'
import type { ColumnChunk } from '../format/metadata.ts'
import { RangeReader } from '../io/range-reader.ts'
import { ChunkSource, type RowGroupContext } from '../reader/chunk-source.ts'
import { RowEngine } from '../reader/row-engine.ts'
import { VectorReader } from '../reader/vector-reader.ts'
import type { PartitionAccess, PartitionReader, ReadOptions, Refinement, RunContext } from '../scan/provider.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import { emptyOrNullVector } from '../vectors/create.ts'
import { byteLengthOf } from '../vectors/size.ts'
import type { Vector } from '../vectors/vector.ts'
import type { FileView } from './file-view.ts'

/** The half of the door to filters that knows files: their statistics, indexes, bloom filters and dictionaries. */
export const loadFileFilters = /* @__PURE__ */ onDemand('filters', () => import('./refine.ts'))
const loadVariants = /* @__PURE__ */ onDemand('variants', () => import('../variant/finish.ts'))

export interface StoredRowGroup {
  readonly view: FileView
  readonly index: number
  readonly numRows: number
  readonly location: ErrorLocation
  readonly statistics: () => Promise<StatisticsLookup>
  unlockNodes(nodes: readonly ParquetType[]): Promise<void>
  chunkOf(leaf: ParquetType): ColumnChunk
  decryptorOf(leaf: ParquetType): ColumnDecryptor | undefined
}

/** One run's state for one file, shared by its row groups to merge their requests and sum their sizes. */
interface FileUse {
  readonly view: FileView
  readonly reader: RangeReader
  readonly inflated: { bytes: number }
  /** Bytes decoded so far, including columns that only a filter sees. */
  decodedBytes: number
}

const fileUses = new WeakMap<RunContext, FileUse>()

/** One run's use of one row group. */
export class RowGroupAccess implements PartitionAccess {
  readonly #group: StoredRowGroup
  readonly #context: RowGroupContext
  readonly #use: FileUse
  readonly #sources = new Map<number, ChunkSource>()
  readonly #engines = new Set<{ close(): void }>()

  constructor(group: StoredRowGroup, run: RunContext) {
    this.#group = group
    const { view, numRows, location } = group
    const { source, quirks, limits, verifyChecksum } = view.file
    let shared = fileUses.get(run)
    if (shared?.view !== view) {
      shared = {
        view,
        reader: new RangeReader(source, run.counters, run.signal),
        inflated: { bytes: 0 },
        decodedBytes: 0,
      }
      fileUses.set(run, shared)
    }
    this.#use = shared
    this.#context = {
      source,
      reader: shared.reader,
      inflated: shared.inflated,
      numRows,
      quirks,
      limits,
      counters: run.counters,
      location,
      verifyChecksum,
    }
  }

  async refine(filter: Filter, fields: readonly Field[]): Promise<Refinement> {
    const { view, numRows, location } = this.#group
    try {
      const { refineRowGroup } = await loadFileFilters()
      const statistics = await this.#group.statistics()
      return await refineRowGroup({ view, numRows, statistics, sourceOf: this.#sourceOf }, filter, fields)
    } catch (error) {
      throw locate(error, location)
    }
  }

  reader(
    fields: readonly Field[],
    { engine: engineName, dictionaries, structLayout, pruning }: ReadOptions,
  ): PartitionReader {
    const { view, location } = this.#group
    const use = this.#use
    const nodes = [...view.nodesFor(fields)]
    const layout = structLayout === 'compact' ? 'compact' : 'aligned'
    const engines = this.#engines
    const startEngine = (): RowEngine | VectorReader => {
      const started =
        engineName === 'row'
          ? new RowEngine(this.#context, [...nodes], this.#sourceOf, layout)
          : new VectorReader(this.#context, [...nodes], this.#sourceOf, {
              keepDictionaries: dictionaries !== 'expand',
              compactStructs: layout === 'compact',
              useIndexes: pruning,
            })
      engines.add(started)
      return started
    }
    let engine = startEngine()
    let expected: RowRanges = []

    const withVariants = [...nodes.keys()].filter(i => holdsVariant(nodes[i]))
    /** Starts over with more columns when the rows show that a variant's paths need them. */
    const readStored = async (ranges: RowRanges, maxBytes: number): Promise<Vector[] | number> => {
      const vectors = nodes.length > 0 ? await engine.read(ranges, maxBytes) : []
      if (typeof vectors === 'number' || withVariants.length === 0) return vectors
      const { withNeededValues } = await loadVariants()
      const before = [...nodes]
      for (const i of withVariants) nodes[i] = withNeededValues(vectors[i], nodes[i])
      if (withVariants.every(i => nodes[i] === before[i])) return vectors
      await this.#group.unlockNodes(nodes)
      // An engine that is no longer listed has been closed, along with its run.
      if (!engines.delete(engine)) return vectors
      engine.close()
      engine = startEngine()
      engine.expect(clipRanges(expected, ranges[0], Number.POSITIVE_INFINITY))
      return readStored(ranges, maxBytes)
    }
    /** From the stored columns to the dataset's. `nodes` are in the order of `fields`. */
    const finish = (vectors: readonly Vector[], rows: number): Vector[] => {
      let next = 0
      const columns = fields.map(({ name, type }) => {
        if (nodes[next]?.name === name) return vectors[next++]
        return view.schema.folders.get(name)?.constant(view.index, rows) ?? emptyOrNullVector(type, rows, layout)
      })
      if (columns.every(({ type }, i) => type === fields[i].type)) return columns
      return fields.map(({ name, type }, i) => conform(columns[i], type, [name], layout))
    }
    return {
      expect(ranges) {
        expected = ranges
        engine.expect(ranges)
      },
      async read(ranges, maxBytes) {
        try {
          const vectors = await readStored(ranges, maxBytes)
          if (typeof vectors === 'number') return vectors
          const { rebaseVector, limits } = view.file
          const stored = rebaseVector ? vectors.map((vector, i) => rebaseVector(vector, nodes[i])) : vectors
          for (const i of withVariants) {
            const { finishVariants } = await loadVariants()
            stored[i] = finishVariants(stored[i], nodes[i], limits)
          }
          if (limits.scanBytes < Number.POSITIVE_INFINITY) {
            for (const vector of stored) use.decodedBytes += byteLengthOf(vector)
            checkLimit(limits, 'scanBytes', use.decodedBytes, 'The size of the values decoded so far')
          }
          return finish(stored, countRows(ranges))
        } catch (error) {
          throw locate(error, location)
        }
      },
    }
  }

  close(): void {
    for (const engine of this.#engines) engine.close()
    this.#engines.clear()
  }

  readonly #sourceOf = (node: ParquetType): ChunkSource => {
    const { index } = node.leaf as LeafColumn
    const source =
      this.#sources.get(index) ??
      new ChunkSource(this.#context, node, this.#group.chunkOf(node), this.#group.decryptorOf(node))
    this.#sources.set(index, source)
    return source
  }
}

export function holdsVariant({ type, children }: ParquetType): boolean {
  return type.kind === 'variant' || children.some(holdsVariant)
}
