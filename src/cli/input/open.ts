import { createReadStream, fstatSync, type Stats, statSync } from 'node:fs'
import type { TimeUnit } from '../../common/data-type.ts'
import { DEFAULT_LIMITS, type Limits, UNTRUSTED_LIMITS } from '../../common/limits.ts'
import type { Dataset } from '../../dataset/dataset.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import type { Source } from '../../io/source.ts'
import { open } from '../../open.ts'
import { type Arguments, type Flags, parseWholeNumber } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { loadKeys } from './keys.ts'
import { spool, standardInput } from './stream.ts'
import { TABLE_FLAGS, tableOptionsOf } from './table.ts'

/** The input flags of commands that take each file by itself, as it is stored. */
export const FILE_FLAGS: Flags = {
  header: { short: 'H', value: "'NAME: VALUE'", help: 'Send an HTTP header; may be repeated' },
  'binary-as-string': { help: 'Read unannotated byte arrays as text' },
  'int96-unit': { choices: ['ms', 'us', 'ns'], help: 'Unit of INT96 timestamps (default: us)' },
  keys: { value: 'FILE', help: 'JSON file of decryption keys (default: $INTARSIA_KEYS, $INTARSIA_FOOTER_KEY)' },
  untrusted: { help: 'Use tight limits, for files from strangers' },
  max: { value: 'NAME=N', help: 'Set one limit, such as pageBytes; may be repeated' },
  ...TABLE_FLAGS,
}

export const INPUT_FLAGS: Flags = {
  'merge-schemas': { help: "Use the columns of all files, not the first file's" },
  'no-rebase': { help: "Leave dates from Spark's legacy calendar as they are stored" },
  checksums: { help: 'Check the CRC of each page that is read' },
  ...FILE_FLAGS,
}

export async function openInput(args: Arguments, names = args.positionals): Promise<Dataset> {
  const options = inputOptionsOf(args)
  return open(await sourcesOf(names), options)
}

export function inputOptionsOf(args: Arguments): OpenOptions {
  return {
    headers: args.has('header') ? args.all('header').map(parseHeader) : undefined,
    mergeSchemas: args.has('merge-schemas'),
    binaryAsString: args.has('binary-as-string'),
    int96Unit: args.text('int96-unit') as TimeUnit | undefined,
    rebaseLegacyDates: !args.has('no-rebase'),
    verifyChecksums: args.has('checksums'),
    decryption: loadKeys(args.text('keys')),
    limits: { ...(args.has('untrusted') && UNTRUSTED_LIMITS), ...Object.fromEntries(args.all('max').map(parseLimit)) },
    ...tableOptionsOf(args),
  }
}

/** Turns names into sources. A single name is not put in a list, where `key=value` folders above it would become columns. */
export async function sourcesOf(names: readonly string[]): Promise<Source | Source[]> {
  if (names.length === 0) {
    const source = isInputPiped() ? await standardInput() : undefined
    if (source?.byteLength) return source
    throw new UsageError('No input: name a file, folder or URL, or pipe a file in')
  }
  if (names.indexOf('-') !== names.lastIndexOf('-')) throw new UsageError('Standard input can be read only once')
  const sources: Source[] = []
  for (const name of names) sources.push(await sourceOf(name))
  return sources.length === 1 ? sources[0] : sources
}

async function sourceOf(name: string): Promise<Source> {
  if (name === '-' || name === '/dev/stdin') {
    if (process.stdin.isTTY) throw new UsageError('Standard input is a terminal; pipe a Parquet file in')
    return standardInput()
  }
  return statOf(name)?.isFIFO() ? spool(createReadStream(name), name) : name
}

export function isInputPiped(): boolean {
  return !fstatSync(0).isCharacterDevice()
}

/** The status of a local path; undefined for a URL, a glob or an unreachable path, whose error comes when it is opened. */
export function statOf(name: string): Stats | undefined {
  try {
    return statSync(name)
  } catch {
    return undefined
  }
}

function parseHeader(text: string): [string, string] {
  const match = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)$/.exec(text)
  if (!match) throw new UsageError("--header takes 'NAME: VALUE', in printable ASCII")
  return [match[1], match[2]]
}

function parseLimit(text: string): [keyof Limits, number] {
  const [, name = '', value = ''] = /^(\w+)=(.*)$/.exec(text) ?? []
  if (!Object.hasOwn(DEFAULT_LIMITS, name)) {
    throw new UsageError(`--max takes NAME=N, where NAME is one of ${Object.keys(DEFAULT_LIMITS).join(', ')}`)
  }
  return [name as keyof Limits, parseWholeNumber(value, `--max ${name}`)]
}
