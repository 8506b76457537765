import { cpSync, existsSync, readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { resolveLimits } from '../../common/limits.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import { RangeReader } from '../../io/range-reader.ts'
import { readFooterBytes } from '../../io/read-footer.ts'
import { resolveSources } from '../../io/resolve.ts'
import type { FileSource, Source } from '../../io/source.ts'
import { open } from '../../open.ts'
import { columnsOf } from '../../vectors/batch.ts'
import type { CsvLineEncoder } from '../../viewer/backend/csv.ts'
import { type NamedDataset, serveViewer } from '../../viewer/server.node.ts'
import type { Arguments, Command } from '../arguments.ts'
import { messageOf, systemReason, UsageError } from '../failure.ts'
import { CsvEncoder } from '../formats/csv.ts'
import { OutputBuffer } from '../formats/output-buffer.ts'
import { INPUT_FLAGS, inputOptionsOf, sourcesOf } from '../input/open.ts'
import { print } from '../output/stdout.ts'
import { escapeControls } from '../output/terminal.ts'

/** The built page's folder, relative to dist/node, where this code is built to. */
const ASSETS = fileURLToPath(new URL('../viewer/', import.meta.url))

/** How many files of a folder that does not open are tried alone. If this many fail, the cause is likely common to all. */
const MAX_TRIED_FILES = 5

type ViewerEntry = FileSource | NamedDataset

export const command: Command = {
  usage: ['[FILE...] [OPTIONS]', '--export FOLDER'],
  description:
    'Browse, filter, sort and sum up files, folders and tables in a web page, which is served to this machine alone until Ctrl-C. With no FILE, the page waits for one to be dropped on it.',
  flags: {
    Server: {
      port: { short: 'p', value: 'N', help: 'Listen on this port of 127.0.0.1 (default: any free one)' },
      export: { value: 'FOLDER', help: 'Serve nothing; write the page to a new folder, as a static site' },
    },
    Input: Object.fromEntries(Object.entries(INPUT_FLAGS).filter(([name]) => name !== 'keys')),
  },
  examples: [
    'intarsia view orders.parquet',
    'intarsia view s3://shop/orders/ --port 8080',
    'intarsia view --export site',
  ],
  async run(args) {
    if (args.has('export')) return exportSite(args)
    const port = args.wholeNumber('port')
    if (port !== undefined && port > 65_535) throw new UsageError(`--port takes a number up to 65535, not ${port}`)
    const openOptions = { ...inputOptionsOf(args), decryption: undefined }
    const { url } = await serveViewer({
      assets: ASSETS,
      port,
      openOptions,
      csvLines: csvLineEncoder(),
      ...(await entriesOf(args.positionals, openOptions)),
    })
    await print(url)
    if (process.stderr.isTTY) process.stderr.write('Open this address in a browser. Ctrl-C stops the viewer.\n')
  },
}

/** The encoder of `convert`, for the page's Save CSV. */
function csvLineEncoder(): CsvLineEncoder {
  const encoder = new CsvEncoder('csv', { guardFormulas: true, isTerminal: false })
  return batch => {
    const writeRow = encoder.rowWriter(batch.schema, columnsOf(batch))
    return (start, end) => {
      const out = new OutputBuffer(2 ** 20)
      for (let row = start; row < end; row++) {
        writeRow(out, row)
        out.ascii('\n')
      }
      return out.drain().toString()
    }
  }
}

/**
 * Lists what the page can choose from. Names are tried until one opens, so that a wrong name or password is reported where it
 * was typed. Only if none opens does the command fail.
 */
async function entriesOf(
  names: readonly string[],
  options: OpenOptions,
): Promise<{ files: ViewerEntry[]; first?: ViewerEntry }> {
  const sources = names.length > 0 ? [await sourcesOf(names)].flat() : []
  const files: ViewerEntry[] = []
  const errors: unknown[] = []
  let first: ViewerEntry | undefined
  for (const source of sources) {
    const { entries, error, usable = error ? undefined : entries[0] } = await entriesOfSource(source, options, !first)
    if (error) errors.push(error)
    first ??= usable
    for (const entry of entries) files.push(entry)
  }
  if (errors.length > 0 && !first) throw errors[0]
  for (const error of errors) process.stderr.write(`intarsia: ${escapeControls(messageOf(error))}\n`)
  return { files, first }
}

/** Lists one entry for a file or a table. A folder or a glob gets one for the whole, and one for each of its files. */
async function entriesOfSource(
  source: Source,
  options: OpenOptions,
  checksFile: boolean,
): Promise<{ entries: ViewerEntry[]; error?: unknown; usable?: ViewerEntry }> {
  const text = typeof source === 'string' ? source : ''
  const isUrl = /^\s*https?:/i.test(text)
  // A table's folder resolves to no files. Whatever else fails to resolve fails again below, where it is opened.
  const files = (await resolveSources(source, options, true).catch(() => [])).map(({ source }) => source)
  const [file] = files
  // The address of a table over HTTP, and an Iceberg metadata file, resolve to one file too, but not to a Parquet file.
  const mayBeTable = isUrl ? !/\.parquet$/i.test(file?.name) : /\.json(\.gz)?$/i.test(text)
  const isOneFile = files.length === 1 && (!text || isUrl || file.name === text)
  if (isOneFile && !mayBeTable) return { entries: files, error: checksFile ? await footerError(file) : undefined }

  const name = isOneFile ? file.name : text.replace(/^(\w+:\/\/)(?:[^/]*@)?([^?#]*).*/s, '$1$2')
  const whole: NamedDataset = { name, source }
  try {
    const { table } = await open(source, options)
    if (table) return { entries: [whole] }
    return { entries: isOneFile ? files : [whole, ...files] }
  } catch (error) {
    if (isOneFile) return { entries: [whole], error }
    // A folder with a bad file does not open as one table, but its other files may.
    const entries = [whole, ...files]
    for (const usable of files.slice(0, MAX_TRIED_FILES))
      if (!(await footerError(usable))) return { entries, error, usable }
    return { entries, error }
  }
}

/** Why a file has no Parquet footer, or undefined if it has one. */
async function footerError(file: FileSource): Promise<unknown> {
  try {
    await file.open()
    await readFooterBytes(file, new RangeReader(file, { bytesRead: 0, requests: 0 }), resolveLimits(undefined))
    return undefined
  } catch (error) {
    return error
  }
}

async function exportSite(args: Arguments): Promise<void> {
  const folder = args.text('export')
  if (!folder) throw new UsageError('--export needs a value')
  if (args.positionals.length > 0 || args.has('port')) throw new UsageError('--export takes no FILE and no --port')
  try {
    if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error('it is not empty')
    cpSync(ASSETS, folder, { recursive: true })
  } catch (cause) {
    throw new Error(`Cannot write the site to ${folder}: ${systemReason(cause)}`, { cause })
  }
  await print(`Wrote ${folder}; any static web server can serve it`)
}
