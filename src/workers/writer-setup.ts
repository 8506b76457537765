import type { Field } from '../common/data-type.ts'
import type { FieldPath } from '../common/field-path.ts'
import type { ArrowHint } from '../schema/arrow-hint.ts'

/** All that a shuffle writer needs, in a form that can be sent to its thread. */
export interface WriterSetup {
  /** Of the batches that arrive. */
  readonly input: readonly Field[]
  /** Of the files. */
  readonly output: readonly Field[]
  /** For each field of `output`. Hints are tied to objects, so they do not survive cloning by themselves. */
  readonly hints: readonly (ArrowHint | undefined)[]
  /** Into `output`. */
  readonly keys: readonly FieldPath[]
  /** One file for each partition. */
  readonly paths: readonly string[]
}
