import { cpSync, existsSync, readdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { resolveLimits } from '../../common/limits.ts'
import { RangeReader } from '../../io/range-reader.ts'
import { readFooterBytes } from '../../io/read-footer.ts'
import { resolveSources } from '../../io/resolve.ts'
import type { FileSource, SourceOptions } from '../../io/source.ts'
import { serveViewer } from '../../viewer/server.node.ts'
import type { Arguments, Command } from '../arguments.ts'
import { systemReason, UsageError } from '../failure.ts'
import { INPUT_FLAGS, inputOptionsOf, sourcesOf } from '../input/open.ts'
import { print } from '../output/stdout.ts'

/** The built page's folder, relative to dist/node, where this code is built to. */
const ASSETS = fileURLToPath(new URL('../viewer/', import.meta.url))

export const command: Command = {
  usage: ['[FILE...] [OPTIONS]', '--export FOLDER'],
  description:
    'Browse and filter files in a web page, which is served to this machine alone until Ctrl-C. With no FILE, the page waits for one to be dropped on it.',
  flags: {
    Server: {
      port: { short: 'p', value: 'N', help: 'Listen on this port of 127.0.0.1 (default: any free one)' },
      export: { value: 'FOLDER', help: 'Serve nothing; write the page to a new folder, as a static site' },
    },
    Input: Object.fromEntries(['header', 'binary-as-string', 'int96-unit'].map(name => [name, INPUT_FLAGS[name]])),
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
    const { headers, binaryAsString, int96Unit } = inputOptionsOf(args)
    const files = args.positionals.length > 0 ? await filesOf(args.positionals, { headers }) : []
    const { url } = await serveViewer({ assets: ASSETS, files, port, reading: { binaryAsString, int96Unit } })
    await print(url)
    if (process.stderr.isTTY) process.stderr.write('Open this address in a browser. Ctrl-C stops the viewer.\n')
  },
}

/** The first file is tried at once, so that a wrong name or password is reported where it was typed. */
async function filesOf(names: readonly string[], options: SourceOptions): Promise<FileSource[]> {
  const files = (await resolveSources(await sourcesOf(names), options)).map(({ source }) => source)
  await files[0].open()
  await readFooterBytes(files[0], new RangeReader(files[0], { bytesRead: 0, requests: 0 }), resolveLimits(undefined))
  return files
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
