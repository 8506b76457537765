/** What a run of a scan really did. */
export type Metrics = Readonly<Counters>

/** The metrics of a run while they are being counted. */
export interface Counters {
  /** Bytes fetched from the sources. */
  bytesRead: number
  /** Reads of byte ranges, local or remote. */
  requests: number
  /** Row groups of files, or partitions of a cached table, from which rows were decoded. */
  rowGroupsRead: number
  /** Row groups or partitions that were passed over without decoding a row. */
  rowGroupsPruned: number
  /** Pages that were decompressed, dictionary pages included. */
  pagesRead: number
  /** Cached batches that were touched; for files, the batches decoded. */
  batchesRead: number
  /** Cached batches that their statistics ruled out. */
  batchesPruned: number
  /** Rows of which at least one column was decoded, or taken from the cache. */
  rowsDecoded: number
  /** Rows in the batches handed out. */
  rowsReturned: number
}

export function createCounters(): Counters {
  return {
    bytesRead: 0,
    requests: 0,
    rowGroupsRead: 0,
    rowGroupsPruned: 0,
    pagesRead: 0,
    batchesRead: 0,
    batchesPruned: 0,
    rowsDecoded: 0,
    rowsReturned: 0,
  }
}
