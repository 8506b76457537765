/** Known faults of the program that wrote a file, as far as reading its pages must allow for them. */
export interface WriterQuirks {
  /** A chunk's size leaves out the dictionary page's header (PARQUET-816). */
  readonly chunkSizeOmitsDictionaryHeader: boolean
  /** V2 values are compressed even where the header denies it (ARROW-10353). */
  readonly v2AlwaysCompressed: boolean
  /** A DELTA_BYTE_ARRAY page takes its first prefix from the page before it (PARQUET-246). */
  readonly deltaPrefixSpansPages: boolean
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

/** The program that a footer's `created_by` names. */
interface Writer {
  readonly text: string
  /** The program's name, in lower case. */
  readonly application: string
  /** Whether the writer is the application `name`, in a version before the given one. */
  before(name: string, major: number, minor: number, patch: number): boolean
}

export function parseWriter(createdBy: string | undefined): Writer {
  const text = (createdBy ?? '').slice(0, 200).trim()
  const application = text.split(' ', 1)[0].toLowerCase()
  const match = /^\S+ version (\d+)\.(\d+)(?:\.(\d+))?/.exec(text)
  // A known application that gives no version is taken for its oldest.
  const [major, minor, patch] = [1, 2, 3].map(group => Number(match?.[group] ?? 0))
  const before = (name: string, ...fixed: [number, number, number]): boolean =>
    application === name && (major - fixed[0] || minor - fixed[1] || patch - fixed[2]) < 0

  return { text, application, before }
}

export function writerQuirks(createdBy: string | undefined): WriterQuirks {
  const { application, before } = parseWriter(createdBy)
  return {
    chunkSizeOmitsDictionaryHeader: before('parquet-mr', 1, 2, 9),
    v2AlwaysCompressed: application === 'parquet-cpp',
    deltaPrefixSpansPages: before('parquet-mr', 1, 8, 0),
    unprovenPageIndex: !Object.entries(PAGE_INDEX_WRITERS).some(
      ([name, since]) => application === name && !before(name, ...since),
    ),
  }
}
