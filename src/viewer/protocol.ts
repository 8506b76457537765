// What the page asks of its worker. Everything here survives structured cloning.
import type { RowRanges } from '../common/row-ranges.ts'
import type { OpenOptions } from '../dataset/options.ts'
import type { PruningReason } from '../scan/explain.ts'

/** The table is fetched in blocks of this many rows. */
export const BLOCK_ROWS = 64
/** Children of a value that one `inspect` call returns. */
export const ENTRIES_AT_A_TIME = 100

export type ReadSettings = Pick<OpenOptions, 'binaryAsString' | 'int96Unit'>

/** An entry of files.json. `url` is relative to the page. */
export interface ListedFile extends ReadSettings {
  readonly name: string
  readonly url: string
}

export interface SchemaNode {
  /** The name with invisible characters escaped, like all text from the worker. */
  readonly name: string
  readonly kind: string
  readonly type: string
  /** Stored size of the leaves at or below it. */
  readonly bytes: number
  readonly leaf?: { readonly index: number; readonly path: string; readonly storage: string }
  readonly children: readonly SchemaNode[]
}

export interface FileSummary {
  readonly byteLength: number
  readonly numRows: number
  readonly createdBy?: string
  readonly columns: readonly SchemaNode[]
  /** A filter that is valid for this file. */
  readonly example?: string
}

export interface ReadCost {
  bytes: number
  hits: number
  misses: number
}

export interface RowGroupOutcome {
  /** Position in the file. Empty row groups have no outcome. */
  readonly index: number
  readonly firstRow: number
  readonly numRows: number
  /** The rows that pruning left. */
  readonly left: RowRanges
  readonly prunedBy?: PruningReason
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
  readonly message: string
  /** The part of the filter's text that is at fault. */
  readonly span?: readonly [start: number, end: number]
}

interface Block {
  /** The rows' positions in the file. */
  readonly rowNumbers: readonly number[]
  /** The cells of each column asked for. A column that cannot be read does not fail the others. */
  readonly columns: readonly (readonly Cell[] | Failure)[]
  readonly cost: ReadCost
}

/** A position counts the rows that pass `where`, which is empty for no filter. */
export interface CellAddress {
  readonly where: string
  readonly position: number
  readonly column: number
}

export interface Calls {
  open(input: { source: Blob | string } & ReadSettings): FileSummary
  query(input: { where: string }): QueryResult
  block(input: { where: string; block: number; columns: readonly number[] }): Block
  /** The value at `path` within a cell, and its children from `start` on. */
  inspect(input: CellAddress & { path: readonly number[]; start: number }): { value: Cell; entries: InspectorEntry[] }
  copy(input: CellAddress): string
  /** The position of the first passing row at or after a row of the file. */
  find(input: { where: string; row: number }): number
  /** The first row of each page of a leaf, for each of the row groups that has an offset index. */
  pages(input: { leaf: number; rowGroups: readonly number[] }): Map<number, number[]>
}

export type Input<Name extends keyof Calls> = Parameters<Calls[Name]>[0]
export type Output<Name extends keyof Calls> = ReturnType<Calls[Name]>

export interface QueryProgress {
  readonly rows: number
  readonly bytes: number
}

export type CallRequest = { id: number; name: keyof Calls; input: unknown } | { id: number; cancel: true }
export type CallReply = { id: number } & ({ output: unknown } | { failure: Failure } | { progress: QueryProgress })
