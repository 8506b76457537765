// Warns where a folder that is read as plain files lies above or inside a table, whose dead rows then come too. It is no
// error, because programs that read such folders must go on working.
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { mapPaced } from '../common/next-task.ts'
import { checkMarkerFolders } from '../io/local/list-local.node.ts'
import type { ResolvedFile } from '../io/resolve.ts'
import { TableFound } from '../io/table-markers.ts'

/** A program that opens one folder again and again is told once. */
let lastWarning: string | undefined

/** `files` are those that were listed at `location`. A glob, a file or a remote folder gets no warning. */
export async function warnOfNearbyTable(location: string | URL, files: readonly ResolvedFile[]): Promise<void> {
  const { remote, identity } = files[0].source
  if (remote || identity === undefined) return
  const text = String(location)
  const root = resolve(/^file:/i.test(text) ? fileURLToPath(text) : text)
  if (identity === root || !existsSync(root)) return
  const below = foldersBelow(root, files)
  const tables = await mapPaced([...foldersAbove(root), ...below], folder => {
    if (hasLog(folder)) return folder
    return below.has(folder) && basename(folder) === 'data' && hasIcebergFiles(dirname(folder)) && dirname(folder)
  })
  const table = tables.find(Boolean)
  const warning =
    `${root} is read as plain files, so replaced and deleted rows of the table ${table} come too. ` +
    "Open the table or its metadata file, or give format: 'parquet'"
  if (!table || warning === lastWarning) return
  lastWarning = warning
  process.emitWarning(warning, { code: 'INTARSIA_TABLE_AS_FILES' })
}

/** The folders of which `root` may be a partition, or Iceberg's folder of data files. */
function foldersAbove(root: string): string[] {
  const folders: string[] = []
  for (let folder = root; /^data$|=/.test(basename(folder)); folder = dirname(folder)) folders.push(dirname(folder))
  return folders
}

/** The folders between `root` and the files. */
function foldersBelow(root: string, files: readonly ResolvedFile[]): Set<string> {
  const folders = new Set<string>()
  for (const { source } of files) {
    let folder = dirname(source.identity ?? root)
    for (; folder.length > root.length && !folders.has(folder); folder = dirname(folder)) folders.add(folder)
  }
  return folders
}

function hasLog(folder: string): boolean {
  try {
    checkMarkerFolders(folder)
    return false
  } catch (error) {
    return error instanceof TableFound
  }
}

/** With `write.metadata.path`, the subfolder of the metadata may have any name. */
function hasIcebergFiles(folder: string): boolean {
  const others = namesIn(folder).filter(name => name !== 'data')
  return others.some(other => namesIn(join(folder, other)).some(name => /\.metadata\.json(\.gz)?$/.test(name)))
}

/** None for what cannot be listed, since a warning is not worth a failure. */
function namesIn(folder: string): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder) : []
  } catch {
    return []
  }
}
