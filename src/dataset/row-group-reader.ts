import type { Field } from '../common/data-type.ts'
import { locate } from '../common/errors.ts'
import { checkLimit } from '../common/limits.ts'
import { onDemand } from '../common/on-demand.ts'
import { clipRanges, countRows, type RowRanges } from '../common/row-ranges.ts'
import type { RowGroupSource } from '../reader/chunk-source.ts'
import { RowEngine } from '../reader/row-engine.ts'
import { VectorReader } from '../reader/vector-reader.ts'
import type { PartitionReader, ReadOptions } from '../scan/provider.ts'
import type { ParquetType } from '../schema/parquet-type.ts'
import { countBits } from '../vectors/bitmap.ts'
import { emptyOrNullVector, type StructLayout } from '../vectors/create.ts'
import { byteLengthOf } from '../vectors/size.ts'
import type { Vector } from '../vectors/vector.ts'
import type { FileView } from './file-view.ts'

const loadConversions = /* @__PURE__ */ onDemand('conversions', () => import('../compute/conform.ts'))
const loadVariants = /* @__PURE__ */ onDemand('variants', () => import('../variant/finish.ts'))

/** A row group, as far as reading it needs. */
export interface ReadableRowGroup {
  readonly view: FileView
  unlockNodes(nodes: readonly ParquetType[]): Promise<void>
}

/** Reads a row group's stored columns with either engine, and makes the dataset's fields of them. */
export class RowGroupReader implements PartitionReader {
  readonly takesMask: boolean
  readonly #group: ReadableRowGroup
  readonly #source: RowGroupSource
  readonly #fields: readonly Field[]
  readonly #options: ReadOptions
  readonly #layout: StructLayout
  /** The size of all that the run has decoded from the file. Columns that only a filter sees are counted too. */
  readonly #decoded: { bytes: number }
  /** The stored top-level nodes, in the order of the fields. */
  #nodes: readonly ParquetType[]
  #engine: RowEngine | VectorReader
  #expected: RowRanges = []
  #isClosed = false

  constructor(
    group: ReadableRowGroup,
    source: RowGroupSource,
    decoded: { bytes: number },
    fields: readonly Field[],
    options: ReadOptions,
  ) {
    this.takesMask = options.engine === 'vectorized'
    this.#group = group
    this.#source = source
    this.#decoded = decoded
    this.#fields = fields
    this.#options = options
    this.#layout = options.structLayout === 'compact' ? 'compact' : 'aligned'
    this.#nodes = group.view.nodesFor(fields)
    this.#engine = this.#startEngine()
  }

  expect(ranges: RowRanges): void {
    this.#expected = ranges
    this.#engine.expect(ranges)
  }

  async read(ranges: RowRanges, maxBytes: number, mask?: Uint8Array): Promise<Vector[] | number> {
    const { rebaseVector, limits } = this.#group.view.file
    try {
      let vectors = this.#nodes.length > 0 ? await this.#engine.read(ranges, maxBytes, mask) : []
      if (typeof vectors === 'number') return vectors
      const variants = variantPositionsOf(this.#nodes)
      if (variants.length > 0 && (await this.#widenVariants(vectors, ranges[0])))
        return await this.read(ranges, maxBytes, mask)
      if (rebaseVector) vectors = vectors.map((vector, i) => rebaseVector(vector, this.#nodes[i]))
      for (const i of variants) vectors[i] = (await loadVariants()).finishVariants(vectors[i], this.#nodes[i], limits)
      if (limits.scanBytes < Number.POSITIVE_INFINITY) {
        for (const vector of vectors) this.#decoded.bytes += byteLengthOf(vector)
        checkLimit(limits, 'scanBytes', this.#decoded.bytes, 'The size of the values decoded so far')
      }
      return await this.#asFields(vectors, mask ? countBits(mask, countRows(ranges)) : countRows(ranges))
    } catch (error) {
      throw locate(error, this.#source.chunks.location)
    }
  }

  close(): void {
    this.#isClosed = true
    this.#engine.close()
  }

  #startEngine(): RowEngine | VectorReader {
    const { engine, dictionaries, pruning, lend } = this.#options
    if (engine === 'row') return new RowEngine(this.#source, this.#nodes, this.#layout)
    const compactStructs = this.#layout === 'compact'
    return new VectorReader(this.#source, this.#nodes, { dictionaries, compactStructs, useIndexes: pruning, lend })
  }

  /** Starts over at `row` with more columns if these rows show that a variant's paths need them, and says whether it did. */
  async #widenVariants(vectors: readonly Vector[], row: number): Promise<boolean> {
    const { withNeededValues } = await loadVariants()
    const nodes = this.#nodes.map((node, i) => (holdsVariant(node) ? withNeededValues(vectors[i], node) : node))
    if (nodes.every((node, i) => node === this.#nodes[i])) return false
    await this.#group.unlockNodes(nodes)
    if (this.#isClosed) return false
    this.#engine.close()
    this.#nodes = nodes
    this.#engine = this.#startEngine()
    this.#engine.expect(clipRanges(this.#expected, row, Number.POSITIVE_INFINITY))
    return true
  }

  /** From the stored columns to the dataset's: those of folders and missing ones are added, and types are converted. */
  async #asFields(vectors: readonly Vector[], rows: number): Promise<Vector[]> {
    const { schema, index, conversions } = this.#group.view
    const fields = this.#fields
    const columns: Vector[] = []
    for (let i = 0, next = 0; i < fields.length; i++) {
      const { name, type } = fields[i]
      const stored =
        this.#nodes[next]?.name === name
          ? vectors[next++]
          : (schema.folders.get(name)?.constant(index, rows) ?? emptyOrNullVector(type, rows, this.#layout))
      columns.push(conversions?.apply(stored, fields[i]) ?? stored)
    }
    if (columns.every(({ type }, i) => type === fields[i].type)) return columns
    const { conform } = await loadConversions()
    return fields.map(({ name, type }, i) => conform(columns[i], type, [name], this.#layout))
  }
}

const variantPositions = /* @__PURE__ */ new WeakMap<readonly ParquetType[], number[]>()

/** Which of the nodes hold a variant. It is worked out once for each array. */
function variantPositionsOf(nodes: readonly ParquetType[]): readonly number[] {
  const positions = variantPositions.get(nodes) ?? [...nodes.keys()].filter(i => holdsVariant(nodes[i]))
  variantPositions.set(nodes, positions)
  return positions
}

export function holdsVariant({ type, children }: ParquetType): boolean {
  return type.kind === 'variant' || children.some(holdsVariant)
}
