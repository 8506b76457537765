import { appendFileSync } from 'node:fs'
import { IpcEncoder } from '../arrow/ipc-output.ts'
import type { Field } from '../common/data-type.ts'
import type { FieldPath } from '../common/field-path.ts'
import { conform } from '../compute/conform.ts'
import { hashRows } from '../compute/hash.ts'
import { reconcile } from '../compute/reconcile.ts'
import { take } from '../compute/take.ts'
import { fileSystemError } from '../io/local/local-file.node.ts'
import { type ArrowHint, withArrowHint } from '../schema/arrow-hint.ts'
import { projectFields } from '../schema/project.ts'
import { type Batch, columnsOf, createBatch } from '../vectors/batch.ts'
import type { Vector } from '../vectors/vector.ts'

/** All that a shuffle writer needs, in a form that can be sent to its thread. */
export interface WriterSetup {
  /** The schema of the batches that arrive. */
  readonly input: readonly Field[]
  /** The schema of the files. */
  readonly output: readonly Field[]
  /** The Arrow hint of each field of `output`. Hints are tied to objects, so cloning the fields loses them. */
  readonly hints: readonly (ArrowHint | undefined)[]
  /** The paths of the key columns in `output`. */
  readonly keys: readonly FieldPath[]
  /** One file for each partition. */
  readonly paths: readonly string[]
}

/** Divides batches among Arrow IPC files. No file stays open, so there may be more of them than descriptors. */
export class ShuffleWriter {
  readonly #setup: WriterSetup
  readonly #files: { path: string; encoder: IpcEncoder; rows: number }[]

  constructor(setup: WriterSetup) {
    this.#setup = setup
    const { output, hints, paths } = setup
    for (const [i, hint] of hints.entries()) if (hint) withArrowHint([output[i]], hint)
    this.#files = paths.map(path => ({ path, encoder: new IpcEncoder(output, { format: 'file' }), rows: 0 }))
  }

  write(given: Batch): void {
    const { output, keys } = this.#setup
    const batch = reconcile(given, output)
    const hashes = hashRows(
      keys.map(path => keyOf(batch.column(path[0]), path)),
      batch.numRows,
    )
    for (const [partition, rows] of groupRows(hashes, this.#files.length).entries()) {
      if (rows.length === 0) continue
      const file = this.#files[partition]
      const columns = columnsOf(batch).map(column => take(column, rows))
      append(file.path, file.encoder.write(createBatch(output, columns, rows.length)))
      file.rows += rows.length
    }
  }

  /** Ends the files, and returns the number of rows in each. */
  finish(): number[] {
    for (const { path, encoder } of this.#files) append(path, encoder.end())
    return this.#files.map(({ rows }) => rows)
  }
}

/** The values at `path`, from the vector of its first step. A null struct on the way counts as a null value. */
function keyOf(vector: Vector, path: FieldPath): Vector {
  if (path.length === 1) return vector
  if (vector.kind === 'struct') return keyOf(vector.field(path[1]), path.slice(1))
  const field: Field = { name: path[0], type: vector.type, nullable: true }
  return conform(vector, projectFields([field], [path])[0].type)
}

/** The rows of each partition, in order. */
function groupRows(hashes: Int32Array, partitions: number): Int32Array[] {
  const counts = new Int32Array(partitions)
  for (let row = 0; row < hashes.length; row++) {
    hashes[row] = (hashes[row] >>> 0) % partitions
    counts[hashes[row]]++
  }
  const groups = Array.from(counts, count => new Int32Array(count))
  for (let row = hashes.length - 1; row >= 0; row--) groups[hashes[row]][--counts[hashes[row]]] = row
  return groups
}

function append(path: string, bytes: Uint8Array): void {
  try {
    appendFileSync(path, bytes)
  } catch (error) {
    throw fileSystemError(error, path)
  }
}
