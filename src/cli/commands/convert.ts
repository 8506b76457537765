import { closeSync, fstatSync, openSync, readSync, type Stats } from 'node:fs'
import { createRequire } from 'node:module'
import { extname } from 'node:path'
import { onDemand } from '../../common/on-demand.ts'
import type { Dataset } from '../../dataset/dataset.ts'
import type { Arguments, Command } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { TEXT_SCAN, type TextFormat } from '../formats/text.ts'
import { INPUT_FLAGS, isInputPiped, openInput, statOf } from '../input/open.ts'
import { EXTRA_COLUMN_FLAGS, QUERY_FLAGS, scanOptionsOf, splitColumns } from '../input/query.ts'
import { withCancellation } from '../output/cleanup.ts'
import { writeFile } from '../output/file.ts'
import { PROGRESS_FLAG, type ReportProgress, withProgress } from '../output/progress.ts'
import { encodeText, TEXT_FLAGS, VALUE_FLAGS, withProgressBesideRows } from '../output/rows.ts'
import { writeStdout } from '../output/stdout.ts'

type Format = TextFormat | 'arrow' | 'arrow-stream'

const FORMATS_BY_EXTENSION: Readonly<Record<string, Format | undefined>> = {
  '.ndjson': 'ndjson',
  '.jsonl': 'ndjson',
  '.json': 'json',
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.arrow': 'arrow',
  '.feather': 'arrow',
  '.ipc': 'arrow',
  '.arrows': 'arrow-stream',
}
const STDOUT = '-'
const ICEBERG_METADATA = /\.metadata\.json$/
const loadArrow = onDemand('Arrow output', () => import('../formats/arrow.ts'))

export const command: Command = {
  usage: ['FILE... OUTPUT [OPTIONS]', '[FILE...] [--output OUTPUT] [OPTIONS]'],
  description:
    'Write the rows in another format, chosen by --format or by the extension of OUTPUT. The file appears only when ' +
    'it is complete. With no OUTPUT, or with -, the rows go to standard output.',
  flags: {
    Output: {
      output: { short: 'o', value: 'OUTPUT', help: 'Where to write; every FILE is then an input' },
      format: {
        short: 'f',
        choices: ['ndjson', 'json', 'csv', 'tsv', 'arrow', 'arrow-stream'],
        help: `Default: by ${Object.keys(FORMATS_BY_EXTENSION).join(' ')}`,
      },
      ...TEXT_FLAGS,
      ...EXTRA_COLUMN_FLAGS,
      ...PROGRESS_FLAG,
    },
    Shuffle: {
      'shuffle-by': { value: 'A,B.C', help: 'Divide the rows by a hash of these columns. OUTPUT is then a folder' },
      partitions: { value: 'N', help: 'How many Arrow files to divide them among' },
      overwrite: { help: 'Replace the files of an earlier shuffle' },
    },
    Query: QUERY_FLAGS,
    Input: INPUT_FLAGS,
  },
  examples: [
    'intarsia convert orders.parquet orders.ndjson',
    'intarsia convert orders/ large.csv --columns id,total --where "total > 100"',
    'intarsia convert orders.parquet --format csv | gzip > orders.csv.gz',
    'intarsia convert orders.parquet parts --shuffle-by shop.id --partitions 8',
  ],
  run(args) {
    const { inputs, output } = inputsAndOutput(args)
    return (args.has('shuffle-by') || args.has('partitions') ? shuffleRows : convertRows)(args, inputs, output)
  },
}

function inputsAndOutput(args: Arguments): { inputs: readonly string[]; output: string } {
  const { positionals } = args
  const last = positionals.at(-1) ?? ''
  const endsWithOutput =
    !args.has('output') &&
    (positionals.length > 1 ||
      (formatByName(last) !== undefined && isInputPiped() && !isParquet(last) && !ICEBERG_METADATA.test(last)))
  const output = endsWithOutput ? last : (args.text('output') ?? STDOUT)
  if (output === '' || /^[a-z][a-z\d+.-]+:\/\//i.test(output)) throw new UsageError('The output must be a local path')
  return { inputs: endsWithOutput ? positionals.slice(0, -1) : positionals, output }
}

function formatByName(path: string): Format | undefined {
  return FORMATS_BY_EXTENSION[extname(path).toLowerCase()]
}

async function convertRows(args: Arguments, inputs: readonly string[], output: string): Promise<void> {
  const isStdout = output === STDOUT || output === '/dev/stdout'
  const isTerminal = isStdout && process.stdout.isTTY
  // This check also keeps `convert *.parquet` from taking the last of its inputs for the output.
  if (!isStdout && (/\.parquet$/i.test(output) || isParquet(output))) {
    throw new UsageError(`The output cannot be a Parquet file, as ${output} is; name another, or - for standard output`)
  }
  const format = (args.text('format') as Format | undefined) ?? (isStdout ? 'ndjson' : formatByName(output))
  if (!format) throw new UsageError(`The name ${output} does not tell the format; give --format`)
  const isArrow = format === 'arrow' || format === 'arrow-stream'
  if (isArrow) refuseValueFlags(args)
  if (isArrow && isTerminal) throw new UsageError('Arrow is binary; name an output file, or redirect the output')

  const options = scanOptionsOf(args)
  const dataset = await openInput(args, inputs)
  refuseInputAsOutput(dataset, isStdout ? fstatSync(1) : statOf(output))
  const convert = async (onProgress?: ReportProgress): Promise<void> => {
    const chunks = isArrow
      ? (await loadArrow()).toIPC(dataset.scan({ ...options, onProgress }), {
          format: format === 'arrow' ? 'file' : 'stream',
        })
      : encodeText(
          args,
          dataset.scan({ ...TEXT_SCAN, ...options, onProgress }),
          format,
          isTerminal || statOf(output)?.isCharacterDevice() === true,
        )
    if (!isStdout) return writeFile(output, chunks)
    for await (const chunk of chunks) await writeStdout(chunk)
  }
  await (isStdout ? withProgressBesideRows : withProgress)(args, convert)
}

async function shuffleRows(args: Arguments, inputs: readonly string[], directory: string): Promise<void> {
  const by = args.all('shuffle-by').flatMap(splitColumns)
  const partitions = args.wholeNumber('partitions', 1)
  if (by.length === 0 || !partitions) throw new UsageError('--shuffle-by and --partitions go together')
  if (directory === STDOUT || statOf(directory)?.isFile())
    throw new UsageError('A shuffle needs a folder as its output')
  if ((args.text('format') ?? 'arrow') !== 'arrow') throw new UsageError('A shuffle writes only the format arrow')
  refuseValueFlags(args)
  const options = scanOptionsOf(args)
  // A writer on another thread cannot use the command's own copy of apache-arrow.
  if (options.workers && !isArrowInstalled()) {
    if (options.workers !== 'auto') throw new UsageError('A shuffle with --workers needs: npm install apache-arrow')
    options.workers = 0
  }
  const dataset = await openInput(args, inputs)
  const { shuffle } = await loadArrow()
  await withProgress(args, onProgress =>
    withCancellation(signal =>
      shuffle(dataset.scan({ ...options, onProgress, signal }), {
        by,
        partitions,
        directory,
        overwrite: args.has('overwrite'),
      }),
    ),
  )
}

function refuseValueFlags(args: Arguments): void {
  const flag = Object.keys(VALUE_FLAGS).find(name => args.has(name))
  if (flag) throw new UsageError(`--${flag} is for text formats, not for Arrow`)
}

function isArrowInstalled(): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve('apache-arrow'))
  } catch {
    return false
  }
}

/** Compares files by device and inode, so that links and other spellings of a path are caught. */
function refuseInputAsOutput({ files }: Dataset, output: Stats | undefined): void {
  if (!output?.isFile()) return
  const same = files.find(({ name }) => {
    const input = statOf(name)
    return input?.dev === output.dev && input.ino === output.ino
  })
  if (same) throw new UsageError(`The output is the input ${same.name}`)
}

function isParquet(path: string): boolean {
  if (!statOf(path)?.isFile()) return false
  const magic = Buffer.alloc(4)
  try {
    const descriptor = openSync(path, 'r')
    readSync(descriptor, magic)
    closeSync(descriptor)
  } catch {
    // A file that cannot be read is not an input.
  }
  return /^PAR[1E]$/.test(magic.toString('latin1'))
}
