// The messages between a run's coordinator and a worker that decodes for it.
import type { DataType, Field } from '../common/data-type.ts'
import type { Limits } from '../common/limits.ts'
import type { Counters } from '../common/metrics.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { DecryptionOptions } from '../crypto/options.ts'
import type { FileReference, ReadingOptions } from '../dataset/file-reference.ts'
import type { Filter } from '../filter/filter.ts'
import type { PlainVector } from '../handles/plain.ts'
import type { BatchHandle } from '../handles/stash.ts'
import type { Validators } from '../io/http/reply-headers.ts'
import type { ByteRange, HttpOptions } from '../io/source.ts'
import type { AggregatePlan } from '../query/aggregate/partial.ts'
import type { TransferMode } from '../scan/options.ts'
import type { ReadOptions } from '../scan/provider.ts'
import type { OffsetLimit } from '../scan/read-ahead.ts'
import type { FileLayout } from '../tables/rows/file-layout.ts'

/** The first message of a connection. */
export interface DecodeSetup {
  readonly plan: Omit<AggregatePlan, 'provider' | 'filter' | 'signal' | 'onProgress' | 'answer'>
  readonly schema: readonly Field[]
  readonly limits: Limits
  readonly reading: ReadingOptions
  readonly decryption?: Omit<DecryptionOptions, 'keyRetriever'> & { readonly hasRetriever: boolean }
  readonly transfer: TransferMode
  /** The number of the run's workers. */
  readonly workers: number
  /** The port that leads to the consumer, in 'handle' mode. */
  readonly outbox?: MessagePort
}

/** How a worker reads a file itself. */
export type FileAccess =
  | { readonly path: string }
  | { readonly blob: Blob }
  | { readonly bytes: Uint8Array }
  | {
      readonly url: string
      readonly validators: Validators
      readonly headers: [string, string][]
      readonly http?: HttpOptions
    }

export interface FileSetup {
  readonly id: number
  readonly place: FileReference
  /** Set for a data file of a table. */
  readonly layout?: FileLayout
  readonly remote: boolean
  /** Undefined where the coordinator reads for the worker. */
  readonly access: FileAccess | undefined
  /** The footer and the eight bytes after it. */
  readonly tail: Uint8Array
}

export interface RowGroupAddress {
  readonly file: number
  readonly rowGroup: number
}

/** A request to scan a row group from `firstRow` on, under the latest filter. Each step is reported when done. */
export interface ScanTask extends RowGroupAddress {
  readonly id: number
  readonly firstRow: number
  readonly window: OffsetLimit
  /** Whether to prune and fetch only, until the task is resumed. `window` is then just a guess. */
  readonly isPaused: boolean
}

/** Lets a paused task decode, under the latest filter. */
export interface ResumeRequest {
  readonly task: number
  readonly window: OffsetLimit
}

/** A batch on its way, in the form that the transfer mode gives it. */
export type BatchPayload =
  { readonly handle: BatchHandle } | { readonly columns: PlainVector[] } | { readonly ipc: Uint8Array }

export interface StepReport {
  readonly task: number
  readonly end: number
  readonly skipped: number
  readonly decoded: number
  readonly numRows: number
  readonly payload?: BatchPayload
  /** For an aggregation, the groups of the rows, in place of a payload. */
  readonly groups?: { type: DataType; plain: PlainVector }[][]
  /** The bytes that the batch holds against the task's backpressure until it is consumed. */
  readonly heldBytes: number
  /** The batch's expanded size. It is measured only if limits.scanBytes is set. */
  readonly bytes?: number
}

/** What a worker has counted since its last report. */
export type ReadCounts = Pick<Counters, 'bytesRead' | 'requests' | 'pagesRead'>

/** One run's use of a row group whose columns are divided. */
export interface SharedRowGroup extends RowGroupAddress {
  readonly access: number
}

export interface RefineRequest extends SharedRowGroup {
  readonly filter: Filter
  readonly fields: readonly Field[]
}

export interface ReaderSetup extends SharedRowGroup {
  readonly reader: number
  readonly fields: readonly Field[]
  readonly options: ReadOptions
}

export interface ReadRequest {
  readonly access: number
  readonly reader: number
  readonly ranges: RowRanges
  readonly maxBytes: number
  /** What later reads will ask for, if that has changed. */
  readonly expected?: RowRanges
}

export interface BytesRequest {
  readonly file: number
  readonly offset: number
  readonly length: number
  readonly needed: readonly ByteRange[] | undefined
}
