// The readers as entrants of a race. Each function takes the arguments of its task: `file`, and for a folder its `files`.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Digest } from '../harness/digest.mjs'
import { startProcess } from '../harness/processes.mjs'

const here = path => new URL(path, import.meta.url)

/** Such as "hyparquet 1.35.0". */
export const packageVersion = name =>
  `${name} ${JSON.parse(readFileSync(here(`../../node_modules/${name}/package.json`))).version}`

function reader(name, file, task, defaults) {
  return (args, overrides) => ({ name, module: here(file), task, args, ...defaults, ...overrides })
}

const PEER = { optional: true }
export const intarsia = reader('intarsia', 'intarsia.mjs', 'toTable')
export const intarsiaRows = reader('intarsia', 'intarsia.mjs', 'toRows')
export const intarsiaTask = (task, args, overrides) => reader('intarsia', 'intarsia-tasks.mjs', task)(args, overrides)
export const rowEngine = args => intarsia({ ...args, scan: { ...args.scan, engine: 'row' } }, { name: 'row-engine' })
export const floor = reader('floor', 'floor.mjs', 'floor', { ...PEER, warmOnly: true })
export const hyparquet = reader('hyparquet', 'hyparquet.mjs', 'rows', PEER)
export const parquetWasm = reader('parquet-wasm', 'parquet-wasm.mjs', 'toArrow', PEER)
export const duckdb = reader('duckdb', 'duckdb.mjs', 'chunks', PEER)

export const NATIVE = ['pyarrow', 'polars', 'duckdb']

/** The native readers that are installed, and a sentence that gives each one's version or absence. */
export function findNativeReaders(options) {
  const found = ['pyarrow', 'polars'].map(name => findPythonReader(name, options))
  return {
    entrants: args => [...found.map(({ entrant }) => entrant?.({ files: args.files ?? [args.file] })), duckdb(args)],
    note: `Native readers: ${[...found.map(({ note }) => note), packageVersion('@duckdb/node-api')].join(', ')}.`,
  }
}

/** There is no entrant if the reader is not installed. In Python, `duckdb` is the one that reads over HTTP. */
export function findPythonReader(name, { pythons }) {
  const script = fileURLToPath(here('python.py'))
  for (const python of pythons) {
    const { status, stdout } = spawnSync(python, [script, name], { encoding: 'utf8' })
    if (status !== 0) continue
    const start = () => startPython(python, script)
    return { entrant: reader(name, 'python.py', name, { ...PEER, start }), note: `${name} ${stdout.trim()}` }
  }
  return { note: `${name} not installed (see \`--python\`)` }
}

function startPython(python, script) {
  const child = startProcess(python, [script], { OMP_NUM_THREADS: '1', POLARS_MAX_THREADS: '1' })
  async function askWithDigest(request) {
    const [{ tableFromIPC }, { digestArrowTables }] = await Promise.all([import('apache-arrow'), import('./arrow.mjs')])
    const folder = mkdtempSync(join(tmpdir(), 'intarsia-bench-'))
    try {
      const exportTo = join(folder, 'table.arrows')
      const reply = await child.ask({ ...request, exportTo })
      if (reply.error) return reply
      Digest.stride = request.digest
      return { ...reply, digest: String(digestArrowTables([tableFromIPC(readFileSync(exportTo))])) }
    } catch (error) {
      return { error: error.message }
    } finally {
      rmSync(folder, { recursive: true })
    }
  }
  return { ...child, ask: request => (request.digest ? askWithDigest(request) : child.ask(request)) }
}
