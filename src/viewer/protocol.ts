// What the page asks of its backend, which runs in the command or, for a dropped file, in a worker.
// All of it survives JSON, but for the Blob that a worker opens.
import type { FieldPath } from '../common/field-path.ts'
import type { RowRanges } from '../common/row-ranges.ts'
import type { OpenOptions } from '../dataset/options.ts'

/** The table is fetched in blocks of this many rows. */
export const BLOCK_ROWS = 64
/** Children of a value that one `inspect` call returns. */
export const ENTRIES_AT_A_TIME = 100

export type ReadSettings = Pick<OpenOptions, 'binaryAsString' | 'int96Unit'>

/** An entry of files.json. Its addresses are relative to the page. */
export interface ListedFile extends ReadSettings {
  readonly name: string
  /** Where a file's bytes are. A folder or a table has none. */
  readonly url?: string
  /** Where the command answers calls about it. A static site has none. */
  readonly calls?: string
  /** Set on the entry to open first, if that is not the first in the list. */
  readonly isDefault?: boolean
}

export interface SchemaNode {
  /** The name with invisible characters escaped, like all text from the backend. */
  readonly name: string
  readonly kind: string
  readonly type: string
  /** The path as a filter spells it. */
  readonly label: string
  /** Absent for the stored parts of a variant, which no query can name. */
  readonly path?: FieldPath
  readonly isSortable: boolean
  /** Stored size of the leaves at or below the node, where it is known. */
  readonly bytes?: number
  /** How a single file stores a leaf. */
  readonly leaf?: { readonly index: number; readonly path: string; readonly storage: string }
  readonly children: readonly SchemaNode[]
}

export interface Overview {
  readonly numRows: number
  readonly numFiles: number
  readonly byteLength?: number
  readonly createdBy?: string
  readonly columns: readonly SchemaNode[]
  /** A filter that is valid for this table. */
  readonly example?: string
}

/** Which rows are shown, and in what order. `where` is empty for no filter. */
export interface RowQuery {
  readonly where: string
  readonly sort?: { readonly path: FieldPath; readonly descending: boolean }
}

/** A Map key that is equal for equal queries only. */
export function queryKey({ where, sort }: RowQuery): string {
  return JSON.stringify([where, sort?.path, sort?.descending])
}

export interface ReadCost {
  bytes: number
  hits: number
  misses: number
}

export interface RowGroupOutcome {
  /** Position in the file, or among all row groups of a dataset. Empty row groups have no outcome. */
  readonly index: number
  /** The file's name, in a dataset. */
  readonly file?: string
  readonly firstRow: number
  readonly numRows: number
  /** The rows that pruning left. */
  readonly left: RowRanges
  readonly prunedBy?: 'file' | 'statistics' | 'pageIndex' | 'bloomFilter' | 'dictionary'
}

export interface QueryResult {
  readonly numRows: number
  readonly rowGroups: readonly RowGroupOutcome[]
  /** Index of the first leaf that the filter reads. */
  readonly filterLeaf?: number
  readonly cost: ReadCost
}

export type DisplayTokenKind = 'text' | 'string' | 'number' | 'boolean' | 'temporal' | 'bytes' | 'null' | 'key' | 'mark'
export type DisplayToken = readonly [kind: DisplayTokenKind, text: string]

export interface Cell {
  readonly tokens: readonly DisplayToken[]
  /** Items, fields or entries; for a long string, its pieces. */
  readonly children: number
}

export interface InspectorEntry extends Cell {
  readonly label: string
}

export interface Failure {
  readonly code: string
  /** What happened and what to do, in plain words. */
  readonly message: string
  /** The library's own words, where they add something. */
  readonly detail?: string
  /** What may get past the failure: the same call again, or opening the file anew. */
  readonly remedy?: 'retry' | 'reopen'
  /** The part of the filter's text that is at fault. */
  readonly span?: readonly [start: number, end: number]
}

interface Block {
  /** The rows' positions in the unfiltered, unsorted table. */
  readonly rowNumbers: readonly number[]
  /** The cells of each column asked for. A damaged column does not fail the others. */
  readonly columns: readonly (readonly Cell[] | Failure)[]
  readonly cost: ReadCost
}

/** One cell of a query's result. `position` counts the rows of that result, not of the table. */
export interface CellAddress extends RowQuery {
  readonly position: number
  readonly column: number
}

export interface Bar {
  readonly label: readonly DisplayToken[]
  readonly count: number
}

export interface ColumnSummary {
  /** Rows or, for a leaf within a list or a map, items. */
  readonly count: number
  readonly isRepeated: boolean
  readonly nulls: number
  readonly min?: readonly DisplayToken[]
  readonly max?: readonly DisplayToken[]
  /** What the bars show. */
  readonly caption?: string
  readonly bars: readonly Bar[]
}

export interface Calls {
  open(input: { source?: Blob | string } & ReadSettings): Overview
  query(input: RowQuery): QueryResult
  block(input: RowQuery & { block: number; columns: readonly number[] }): Block
  /** The value at `path` within a cell, and its children from `start` on. */
  inspect(input: CellAddress & { path: readonly number[]; start: number }): { value: Cell; entries: InspectorEntry[] }
  /** The whole value at `path` within a cell, as text. */
  copy(input: CellAddress & { path?: readonly number[] }): string
  /** The position in the result of a row of the table or, if it does not pass, of the next one that does. */
  find(input: RowQuery & { row: number }): number
  /** The first row of each page of a leaf, for each of the row groups that has an offset index. */
  pages(input: { leaf: number; rowGroups: readonly number[] }): [rowGroup: number, firstRows: number[]][]
  summarize(input: { where: string; path: FieldPath }): ColumnSummary
  /** Sends the result as CSV, in the `text` of its progress, and gives the number of rows. */
  csv(input: RowQuery): number
}

export type Input<Name extends keyof Calls> = Parameters<Calls[Name]>[0]
export type Output<Name extends keyof Calls> = ReturnType<Calls[Name]>

export interface CallProgress {
  /** How much is done, from 0 to 1, where that is known. */
  readonly share?: number
  /** Rows found or written so far. */
  readonly rows?: number
  readonly text?: string
}

/** Sends progress to the page. A call with much to send waits for the promise. */
export type SendProgress = (progress: CallProgress) => void | Promise<void>

export type CallRequest = { id: number; name: keyof Calls; input: unknown } | { id: number; cancel: true }
export type CallReply = { output: unknown } | { failure: Failure } | { progress: CallProgress }
