// The entry point `intarsia/shuffle`.
import { type BatchSource, batchesOf } from '../arrow/to-arrow.ts'
import type { Field } from '../common/data-type.ts'
import { badQuery, locate } from '../common/errors.ts'
import { type FieldPath, leavesOf } from '../common/field-path.ts'
import { onDemand } from '../common/on-demand.ts'
import { runOf } from '../query/doors.ts'
import { internalsOf } from '../query/scan.ts'
import type { TransferMode } from '../scan/options.ts'
import { parallelismOf } from '../scan/parallelism.ts'
import type { ScanPlan } from '../scan/plan.ts'
import { type RunScope, withRunScope } from '../scan/run-scope.ts'
import { arrowHintOf } from '../schema/arrow-hint.ts'
import { checkFields } from '../schema/check-fields.ts'
import { formatPath } from '../schema/format-path.ts'
import { projectFields } from '../schema/project.ts'
import { type Path, resolvePath } from '../schema/resolve.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import { ShuffleOutput } from './output.node.ts'
import { ShuffleWriter, type WriterSetup } from './writer.node.ts'

/** How `shuffle` divides the rows, and where it writes them. */
export interface ShuffleOptions {
  /** The key columns. Rows that are equal in all of them go to the same file. */
  by: readonly Path[]
  /** How many files to write, from 1 to 10,000. */
  partitions: number
  /** The directory for the files. It is made if it does not exist. */
  directory: string
  /** Whether to replace the files of an earlier shuffle in the directory, instead of refusing. Default false. */
  overwrite?: boolean
  /** The files' schema. Each batch is converted to it, or the error names the field. Default: the source's. */
  schema?: readonly Field[]
}

/** What `shuffle` wrote. */
export interface ShuffleResult {
  /** The `path` and `numRows` of each partition's file, in order. A partition with no rows has a file too. */
  readonly files: readonly { readonly path: string; readonly numRows: number }[]
  /** The number of rows in all files together. */
  readonly numRows: number
  /** How batches reached the writer. Absent if everything ran on the caller's thread. */
  readonly transfer?: TransferMode
}

const MAX_PARTITIONS = 10_000
const loadPipeline = onDemand('workers', () => import('./pipeline.node.ts'))

/** Writes Arrow IPC files, divided by a hash of the keys. A scan's own options give the workers and the signal. */
export async function shuffle(source: BatchSource, options: ShuffleOptions): Promise<ShuffleResult> {
  checkOptions(options)
  const { fields, batches } = batchesOf(source)
  const scanPlan = internalsOf(source)?.plan
  const plan: ScanPlan | undefined = scanPlan && { ...scanPlan, consumer: 'shuffle' }
  return withRunScope(plan?.signal, async scope => {
    // A query's rows come together on this thread, whichever threads decode them.
    const workers = plan?.workers && !plan.query ? await parallelismOf(plan)?.plan(plan, scope) : undefined
    const output = new ShuffleOutput(options.directory, options.partitions, options.overwrite === true)
    const setupFor = (input: readonly Field[]): WriterSetup => writerSetup(input, options, output.temporaryPaths)
    try {
      const counts =
        plan && workers
          ? await (await loadPipeline()).shuffleOnWorkers(plan, workers, setupFor(plan.schema))
          : await shuffleOnThisThread(
              plan ? runOf(plan.query ? { ...plan, consumer: 'caller' } : { ...plan, workers: 0 }) : batches,
              fields ?? options.schema,
              setupFor,
              scope,
            )
      scope.signal.throwIfAborted()
      const files = output.publish().map((path, i) => ({ path, numRows: counts[i] }))
      return {
        files,
        numRows: counts.reduce((sum, rows) => sum + rows, 0),
        ...(workers && { transfer: workers.transfer }),
      }
    } catch (error) {
      output.discard()
      throw locate(error, {}, 'IO')
    }
  })
}

async function shuffleOnThisThread(
  batches: Iterable<Batch> | AsyncIterable<Batch>,
  fields: readonly Field[] | undefined,
  setupFor: (input: readonly Field[]) => WriterSetup,
  scope: RunScope,
): Promise<number[]> {
  let writer = fields && new ShuffleWriter(setupFor(fields))
  for await (const batch of batches) {
    columnsOf(batch) // Throws unless this is a usable batch.
    writer ??= new ShuffleWriter(setupFor(batch.schema))
    writer.write(batch)
    await scope.yieldIfBusy()
  }
  if (!writer) throw badQuery('There are no batches to take a schema from; give the option schema')
  return writer.finish()
}

function writerSetup(
  input: readonly Field[],
  { by, schema: output = input }: ShuffleOptions,
  paths: readonly string[],
): WriterSetup {
  return { input, output, hints: output.map(arrowHintOf), keys: by.map(path => keyPath(output, path)), paths }
}

function keyPath(schema: readonly Field[], given: Path): FieldPath {
  const path = resolvePath(schema, given)
  if (leavesOf(projectFields(schema, [path])).some(({ field }) => field.type.kind === 'variant')) {
    throw badQuery(`${formatPath(schema, path)} cannot be a key, because equal variants may differ in their bytes`)
  }
  return path
}

function checkOptions(options: ShuffleOptions): void {
  const { by, partitions, directory, schema } = options ?? {}
  if (!Array.isArray(by) || by.length === 0)
    throw badQuery('The option by must be an array of one or more column paths')
  if (!Number.isInteger(partitions) || partitions < 1 || partitions > MAX_PARTITIONS) {
    throw badQuery(`The number of partitions must be a whole number from 1 to ${MAX_PARTITIONS}`)
  }
  if (typeof directory !== 'string' || directory === '') throw badQuery('The option directory must be a path')
  if (schema !== undefined) checkFields(schema, 'schema')
}
