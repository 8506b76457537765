/** The Delta or Iceberg table that a dataset reads, and the state in which it was opened. */
export interface TableInfo {
  /** The table's format. */
  readonly format: 'delta' | 'iceberg'
  /** Delta: the version that is read. */
  readonly version?: number
  /** Iceberg: the snapshot that is read. A table that was never written to has none. */
  readonly snapshotId?: string
  /** Lists the versions or snapshots that the table still records, newest first. */
  history(): Promise<TableHistoryEntry[]>
}

/** One Delta version or Iceberg snapshot. */
export interface TableHistoryEntry {
  /** Delta: the value for the option `version`. */
  readonly version?: number
  /** Iceberg: the value for the option `snapshotId`. */
  readonly snapshotId?: string
  /** When it was committed. */
  readonly timestamp?: Date
  /** What the writer calls the change, such as `WRITE` or `append`. */
  readonly operation?: string
}
