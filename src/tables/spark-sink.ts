// The output of Spark's streaming sink: a folder of files, of which `_spark_metadata` lists those that were committed.
import { corrupt, ParquetError } from '../common/errors.ts'
import { percentDecode } from '../io/percent.ts'
import type { ResolvedFile } from '../io/resolve.ts'
import { decodeText, expectObject, expectText, parseJson } from './encodings/json.ts'
import { inOrder } from './storage/in-order.ts'
import type { TableRequest } from './table.ts'

const LOG = '_spark_metadata'

/** Those of the folder's files that were committed. */
export async function committedFiles(files: readonly ResolvedFile[], request: TableRequest): Promise<ResolvedFile[]> {
  const { folder, scope } = request
  const batches = batchesToRead((await folder.root.list(LOG, scope.signal)) ?? [])
  const locations = new Set<string>()
  const read = (name: string) => folder.read(`${LOG}/${name}`, scope.signal, ({ bytes }) => parseBatch(bytes))
  for await (const entries of inOrder(batches, request, read)) {
    for (const { location, isDeleted } of entries) locations[isDeleted ? 'delete' : 'add'](location)
  }
  // Locations are absolute and the folder may have been moved, so a file is known by the end of its path.
  const rootLength = folder.file('x').name.length - 1
  const byPath = new Map(files.map(file => [file.source.name.slice(rootLength).replaceAll('\\', '/'), file]))
  const committed = new Set<ResolvedFile>()
  for (const location of locations) {
    const parts = location.split('/')
    const file = parts.map((_, i) => byPath.get(parts.slice(i).join('/'))).find(Boolean)
    if (!file) throw new ParquetError('IO', `The committed file ${parts.at(-1)} is missing`)
    committed.add(file)
  }
  if (committed.size === 0) throw new ParquetError('IO', 'No file has been committed yet')
  return files.filter(file => committed.has(file))
}

/** The newest compact batch, which holds all before it, and those after it. */
function batchesToRead(names: readonly string[]): string[] {
  const numberOf = (name: string): number => Number.parseInt(name, 10)
  const batches = names.filter(name => /^\d+(\.compact)?$/.test(name)).sort((a, b) => numberOf(a) - numberOf(b))
  const compact = batches.findLastIndex(name => name.endsWith('.compact'))
  const needed = batches.slice(Math.max(0, compact))
  const first = compact < 0 ? 0 : numberOf(needed[0])
  const gap = needed.findIndex((name, i) => numberOf(name) !== first + i)
  if (gap >= 0) throw corrupt(`The log has a gap: batch ${first + gap} is missing`)
  return needed
}

function parseBatch(bytes: Uint8Array): { location: string; isDeleted: boolean }[] {
  const [version, ...lines] = decodeText(bytes).trim().split(/\r?\n/)
  if (!/^v\d+$/.test(version)) throw corrupt('The batch does not start with its version')
  if (version !== 'v1') throw new ParquetError('UNSUPPORTED', `The log's version ${version} is not supported`)
  return lines.map(line => {
    const { path, action } = expectObject(parseJson(line, 'An entry'), 'An entry')
    return { location: percentDecode(expectText(path, "An entry's path")), isDeleted: action === 'delete' }
  })
}
