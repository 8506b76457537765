// Decodes one file, column by column as it is stored, and collects what is wrong with it.
import { locate } from '../../common/errors.ts'
import type { LoadedFile, ParquetFile } from '../../dataset/file.ts'
import { holdsVariant } from '../../dataset/row-group-reader.ts'
import { verifyChecksum } from '../../format/checksum.ts'
import { RangeReader } from '../../io/range-reader.ts'
import { type FileContext, RowGroupSource } from '../../reader/chunk-source.ts'
import { RowEngine } from '../../reader/row-engine.ts'
import { RowGroupChunks } from '../../reader/row-group-chunks.ts'
import { VectorReader } from '../../reader/vector-reader.ts'
import type { Progress, ScanOptions } from '../../scan/options.ts'
import { type RunScope, withRunScope } from '../../scan/run-scope.ts'
import { leafTypesOf } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { finishVariants } from '../../variant/finish.ts'
import type { Vector } from '../../vectors/vector.ts'
import { selectNodes } from '../input/files.ts'
import { ChunkCheck, type ChunkProblem } from './chunk-check.ts'
import { readIndexes } from './indexes.ts'

const BATCH_ROWS = 16_384
const BATCH_BYTES = 2 ** 25

export interface Problem {
  /** 'error' is a part that cannot be read; it has the error's `code`. */
  readonly kind: ChunkProblem['kind'] | 'error'
  readonly code?: string
  readonly rowGroup?: number
  readonly path?: readonly string[]
  readonly page?: number
  readonly offset?: number
  readonly message: string
}

export interface VerifyReport {
  readonly file: string
  numRows: number
  rowGroups: number
  hasChecksums: boolean
  readonly problems: Problem[]
  /** Faults that can mislead no reader. */
  readonly notes: Problem[]
}

export async function verifyFile(file: ParquetFile, options: ScanOptions): Promise<VerifyReport> {
  const check = new FileCheck(file.source.name, options)
  await withRunScope(undefined, scope => check.recordFailure({}, async () => check.run(await file.load(scope), scope)))
  return check.report
}

class FileCheck {
  readonly report: VerifyReport
  readonly #options: ScanOptions

  constructor(file: string, options: ScanOptions) {
    this.report = { file, numRows: 0, rowGroups: 0, hasChecksums: false, problems: [], notes: [] }
    this.#options = options
  }

  /** Runs `work` and records its failure as a problem, so that the rest is still checked. */
  async recordFailure(where: Pick<Problem, 'rowGroup' | 'path'>, work: () => Promise<void>): Promise<void> {
    try {
      await work()
    } catch (caught) {
      const error = locate(caught, where)
      if (error.code === 'BAD_QUERY') throw error
      const { rowGroup, path, offset } = error.location
      this.report.problems.push({ kind: 'error', code: error.code, rowGroup, path, offset, message: error.reason })
    }
  }

  async run(file: LoadedFile, scope: RunScope): Promise<void> {
    const { source, footer, quirks, limits } = file
    const { counters } = scope
    const nodes = selectNodes(file, this.#options.columns)
    Object.assign(this.report, { numRows: footer.numRows, rowGroups: footer.rowGroups.length })
    const shared = {
      source,
      quirks,
      limits,
      counters,
      reader: new RangeReader(source, counters, scope.signal),
      inflated: { bytes: 0 },
      verifyChecksum: this.#verifyChecksum,
    }
    const progress: Progress = { rows: 0, bytes: 0, totalBytes: this.#options.columns ? undefined : source.byteLength }
    const yieldIfBusy = (): Promise<void> => {
      this.#options.onProgress?.({ ...progress, bytes: counters.bytesRead })
      return scope.yieldIfBusy()
    }
    for (const [rowGroup, { numRows }] of footer.rowGroups.entries()) {
      for (const node of numRows > 0 ? nodes : []) {
        await this.recordFailure({ rowGroup, path: node.path }, () =>
          this.#checkColumn(file, shared, rowGroup, node, yieldIfBusy),
        )
      }
      progress.rows += numRows
    }
  }

  readonly #verifyChecksum: typeof verifyChecksum = (header, stored) => {
    this.report.hasChecksums ||= header.crc !== undefined
    verifyChecksum(header, stored)
  }

  async #checkColumn(
    { footer, decryptor, limits }: LoadedFile,
    context: FileContext,
    rowGroup: number,
    node: ParquetType,
    yieldIfBusy: () => Promise<void>,
  ): Promise<void> {
    const group = footer.rowGroups[rowGroup]
    const { numRows } = group
    const location = { file: context.source.name, rowGroup }
    const leaves = leafTypesOf(node)
    await decryptor?.unlock(group, leaves, location)
    const chunks = new RowGroupChunks(group, location, context.quirks, decryptor)
    const indexed = new RowGroupSource(context, chunks)
    const sources = leaves.map(leaf => indexed.sourceOf(leaf))
    const checks = await Promise.all(sources.map(async each => new ChunkCheck(footer, each, await readIndexes(each))))
    // The data is read through a new source, which has not loaded the indexes and so cannot rely on them.
    const source = new RowGroupSource(context, chunks)
    const engine =
      this.#options.engine === 'row'
        ? new RowEngine(source, [node], 'aligned')
        : new VectorReader(source, [node], { dictionaries: 'expand', compactStructs: false, useIndexes: false })
    try {
      engine.expect([0, numRows])
      for (let start = 0, rows = BATCH_ROWS; start < numRows; await yieldIfBusy()) {
        const end = Math.min(numRows, start + rows)
        const read = await engine.read([start, end], BATCH_BYTES)
        if (typeof read === 'number') {
          rows = read
          continue
        }
        for (const [i, { vector, lists }] of leafVectors(node, read[0], []).entries()) {
          checks[i].add(vector, lists, start, end)
        }
        if (holdsVariant(node)) finishVariants(read[0], node, limits).toArray({ temporal: 'raw' })
        start = end
        rows = Math.min(BATCH_ROWS, Math.ceil(rows * 1.25))
      }
    } finally {
      engine.close()
    }
    for (const [i, check] of checks.entries()) {
      for (const { harmless, ...problem } of check.problems()) {
        this.report[harmless ? 'notes' : 'problems'].push({ ...problem, rowGroup, path: leaves[i].path })
      }
    }
  }
}

/** The leaf vectors in schema order, each with the offsets of the lists and maps above it. */
function leafVectors(
  node: ParquetType,
  vector: Vector,
  lists: Int32Array[],
): { vector: Vector; lists: Int32Array[] }[] {
  if (node.leaf) return [{ vector, lists }]
  if (vector.kind !== 'list' && vector.kind !== 'map') {
    return node.children.flatMap((child, i) => leafVectors(child, vector.as('struct').children[i], lists))
  }
  const children = vector.kind === 'list' ? [vector.child] : [vector.keys, vector.values]
  return node.children.flatMap((child, i) => leafVectors(child, children[i], [...lists, vector.offsets]))
}
