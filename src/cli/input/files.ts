// Input for commands that report on each file as it is stored, rather than on the table that the files make up.
import { resolveLimits } from '../../common/limits.ts'
import type { Dataset } from '../../dataset/dataset.ts'
import { type LoadedFile, ParquetFile } from '../../dataset/file.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import type { FileProvider } from '../../dataset/provider.ts'
import { resolveSources } from '../../io/resolve.ts'
import type { FileSource, Source } from '../../io/source.ts'
import { TableFound } from '../../io/table-markers.ts'
import { open } from '../../open.ts'
import { internalsOf, type ScanInternals } from '../../query/scan.ts'
import { fieldsOf } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { projectFields, projectType } from '../../schema/project.ts'
import { type Path, resolvePath } from '../../schema/resolve.ts'
import type { Arguments } from '../arguments.ts'
import type { SelectedFile } from '../file-report.ts'
import { inputOptionsOf, sourcesOf } from './open.ts'

const METADATA_FILE = /\.metadata\.json(\.gz)?($|[?#])/
/**
 * Matches a URL that does not end like a Parquet file. It is tried as a table, since a web server cannot list a folder.
 */
const POSSIBLE_TABLE_URL = /^https?:(?![^?#]*\.(parquet|parq|pq)($|[?#]))/i

export interface FileList {
  /** The files, with their footers not yet read. A table gives only the data files of the chosen version. */
  readonly files: readonly ParquetFile[]
  /** The datasets among the inputs whose files a log names. */
  readonly tables: readonly Dataset[]
}

/** The files that the arguments name. */
export async function listFiles(args: Arguments): Promise<FileList> {
  const options = { ...inputOptionsOf(args), rebaseLegacyDates: false }
  const limits = resolveLimits(options.limits)
  const inputs = await inputsOf([await sourcesOf(args.positionals)].flat(), options)
  return {
    files: inputs
      .flatMap(input => (Array.isArray(input) ? input : filesOf(input)))
      .map(source => new ParquetFile(source, options, limits)),
    tables: inputs.filter((input): input is Dataset => !Array.isArray(input)),
  }
}

/**
 * Opens each table, and lists the other sources' files. Those are not opened, so that a damaged one does not hide the
 * rest.
 */
async function inputsOf(sources: readonly Source[], options: OpenOptions): Promise<(FileSource[] | Dataset)[]> {
  const { format, version, snapshotId, asOf } = options
  const findsTables = format !== 'parquet'
  const isNamed = (pattern: RegExp): boolean =>
    findsTables && sources.some(source => typeof source === 'string' && pattern.test(source))
  let isTable =
    (version ?? snapshotId ?? asOf) !== undefined || (findsTables && format !== undefined) || isNamed(METADATA_FILE)
  let files: FileSource[] = []
  try {
    if (!isTable) files = (await resolveSources(sources, options, findsTables)).map(({ source }) => source)
  } catch (error) {
    if (!(error instanceof TableFound)) throw error
    isTable = true
  }
  if (!isTable && !isNamed(POSSIBLE_TABLE_URL)) return [files]
  if (sources.length > 1) {
    const inputs = []
    for (const source of sources) inputs.push(...(await inputsOf([source], options)))
    return inputs
  }
  try {
    const dataset = await open(sources[0], options)
    return [isTable || dataset.table ? dataset : files]
  } catch (error) {
    // An error about a table starts with its name. Any other comes again when the file is read.
    if (isTable || /^(Delta|Iceberg) table /.test((error as Error).message)) throw error
    return [files]
  }
}

function filesOf(dataset: Dataset): FileSource[] {
  const { provider } = internalsOf(dataset.scan()) as ScanInternals
  return (provider as FileProvider).files.map(({ source }) => source)
}

/** The file's top-level nodes, cut down to the columns. */
export function selectNodes({ root }: LoadedFile, columns: readonly Path[] | undefined): readonly ParquetType[] {
  if (!columns) return root.children
  const schema = fieldsOf(root)
  const paths = columns.map(path => resolvePath(schema, path))
  return projectFields(schema, paths).flatMap(({ name, type }) =>
    root.children.filter(node => node.name === name).map(node => projectType(node, type)),
  )
}

/** Each file with those of the columns that it has. A column that none has is an error. */
export function selectWherePresent(files: readonly LoadedFile[], columns: readonly Path[] | undefined): SelectedFile[] {
  const found = new Set<Path>()
  const selected = files.map(file => {
    const present = columns?.filter(path => hasColumn(file, path))
    for (const path of present ?? []) found.add(path)
    return { file, nodes: selectNodes(file, present) }
  })
  const missing = columns?.find(path => !found.has(path))
  if (missing && files.length > 0) resolvePath(fieldsOf(files[0].root), missing)
  return selected
}

function hasColumn({ root }: LoadedFile, path: Path): boolean {
  try {
    return Boolean(resolvePath(fieldsOf(root), path))
  } catch {
    return false
  }
}
