/** Known faults of the program that wrote a file. */
export interface WriterQuirks {
  /** A chunk's size leaves out the dictionary page's header (PARQUET-816). */
  readonly chunkSizeOmitsDictionaryHeader: boolean
  /** V2 values are compressed even where the header denies it (ARROW-10353). */
  readonly v2AlwaysCompressed: boolean
  /** A DELTA_BYTE_ARRAY page takes its first prefix from the page before it (PARQUET-246). */
  readonly deltaPrefixSpansPages: boolean
  /** Bounds of byte arrays point into reused buffers (PARQUET-251). */
  readonly badBinaryBounds: boolean
  /** The writer cannot be identified, so it may be one with that fault. */
  readonly unidentified: boolean
  /** Bounds were found by signed comparison whatever the type. */
  readonly signedBoundsOnly: boolean
  /** Decimals stored as FIXED_LEN_BYTE_ARRAY or as BYTE_ARRAY were not compared as numbers. */
  readonly badFixedDecimalBounds: boolean
  readonly badVariableDecimalBounds: boolean
  readonly badUnsignedBounds: boolean
  /** A NaN makes float bounds too narrow, or a page look all null. */
  readonly nanSpoilsBounds: boolean
  readonly nullCountsTooLow: boolean
  readonly nullCountsTooHigh: boolean
  /**
   * The writer is not one of those known to get page indexes right. Others have begun pages inside a row, counted
   * values for rows, and cut maxima short without raising them, none of which shows in the index itself.
   */
  readonly unprovenPageIndex: boolean
}

/** Writers whose page indexes are right, with the version from which they are. */
const PAGE_INDEX_WRITERS: Readonly<Record<string, [number, number, number]>> = {
  'parquet-mr': [1, 11, 0],
  'parquet-cpp-arrow': [13, 0, 0],
  'parquet-rs': [42, 0, 0],
  datafusion: [28, 0, 0],
  polars: [0, 0, 0],
}

export function writerQuirks(createdBy: string | undefined): WriterQuirks {
  const text = (createdBy ?? '').slice(0, 200).trim()
  const application = text.split(' ', 1)[0].toLowerCase()
  const match = /^\S+ version (\d+)\.(\d+)(?:\.(\d+))?/.exec(text)
  // A known application that gives no version is taken for its oldest.
  const [major, minor, patch] = [1, 2, 3].map(group => Number(match?.[group] ?? 0))
  const before = (name: string, ...fixed: [number, number, number]): boolean =>
    application === name && (major - fixed[0] || minor - fixed[1] || patch - fixed[2]) < 0

  const isOldCpp = application === 'parquet-cpp'
  const isPolars = application === 'polars'
  const cloudera = /^parquet-mr version 1\.5\.0-cdh5\.(\d+)/.exec(text)
  const hasBackportedFix = cloudera !== null && Number(cloudera[1]) >= 5
  return {
    chunkSizeOmitsDictionaryHeader: before('parquet-mr', 1, 2, 9),
    v2AlwaysCompressed: isOldCpp,
    deltaPrefixSpansPages: before('parquet-mr', 1, 8, 0),
    badBinaryBounds: before('parquet-mr', 1, 8, 0) && !hasBackportedFix,
    unidentified: !/ version v?\d/.test(text),
    signedBoundsOnly: before('parquet-mr', 1, 10, 0) || before('parquet-cpp', 1, 3, 0),
    badFixedDecimalBounds: isOldCpp || isPolars,
    badVariableDecimalBounds: isOldCpp || isPolars || application === 'parquet-rs',
    badUnsignedBounds: isPolars,
    nanSpoilsBounds: isPolars,
    nullCountsTooLow: before('parquet-mr', 1, 10, 0) || isOldCpp || before('parquet-cpp-arrow', 6, 0, 0),
    nullCountsTooHigh: isPolars,
    unprovenPageIndex: !Object.entries(PAGE_INDEX_WRITERS).some(
      ([name, since]) => application === name && !before(name, ...since),
    ),
  }
}
