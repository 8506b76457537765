// Signs that a folder has a log which says what its files are, so that reading all of them would give wrong rows.
import { ParquetError } from '../common/errors.ts'

const MARKERS = {
  delta: { folder: '_delta_log', name: 'a Delta table' },
  iceberg: { folder: 'metadata', name: 'an Iceberg table' },
  sink: { folder: '_spark_metadata', name: "the output of Spark's streaming sink" },
  hudi: { folder: '.hoodie', name: 'a Hudi table' },
}
/** Any folder may be named `metadata`, so it counts only if it holds Iceberg's files. */
const ICEBERG_FILE = /^(version-hint\.text|.*\.metadata\.json(\.gz)?|.*-m\d+\.avro)$/

export type TableMarker = keyof typeof MARKERS

/** The subfolders to look in. A table in several formats at once is read in the first. */
export const MARKER_FOLDERS: readonly string[] = Object.values(MARKERS).map(({ folder }) => folder)

/** Ends the listing of a folder that has a marker. `open` catches it, unless the folder is one of several sources. */
export class TableFound extends ParquetError {
  constructor(
    readonly marker: TableMarker,
    file: string,
  ) {
    const advice = "open it alone, or give format: 'parquet' to read every file in it"
    super('BAD_QUERY', `The folder is ${MARKERS[marker].name}; ${advice}`, { file })
  }
}

/** Throws TableFound if a file's path within the folder `name` is a marker. */
export function checkForTable([folder, file]: readonly string[], name: string): void {
  if (!file || !MARKER_FOLDERS.includes(folder) || (folder === MARKERS.iceberg.folder && !ICEBERG_FILE.test(file)))
    return
  throw new TableFound(Object.keys(MARKERS)[MARKER_FOLDERS.indexOf(folder)] as TableMarker, name)
}
