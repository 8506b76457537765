import { readFileSync } from 'node:fs'
import type { Command, Flags } from './arguments.ts'
import { COMMANDS } from './commands/index.ts'
import { NO_STYLE, styleOf } from './output/terminal.ts'

const WIDTH = 80
const LABEL_WIDTH = 26

export function version(): string {
  // package.json is two folders up, both from this source file and from the built one.
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version
}

export function overview(isForStdout: boolean): string {
  const { bold } = isForStdout ? styleOf(process.stdout) : NO_STYLE
  return [
    'Look into, query, check and convert Parquet files.',
    `${bold('Usage')}\n  intarsia COMMAND [FILE...] [OPTIONS]`,
    wrap(
      'FILE is a path, a folder, a Delta or Iceberg table, a quoted glob, an http(s) or s3 URL, or - for standard input.',
      0,
    ),
    [bold('Commands'), ...Object.entries(COMMANDS).map(([name, { summary }]) => entry(name, summary, 11))].join('\n'),
    [
      bold('Examples'),
      '  intarsia head orders.parquet',
      '  intarsia cat orders.parquet --columns id,items.price --where "id > 1000"',
      "  intarsia count 'logs/**/*.parquet'",
      '  intarsia group orders.parquet --by shop.country --agg "sum(total)"',
      '  intarsia convert orders.parquet orders.csv',
    ].join('\n'),
    'See intarsia COMMAND --help for its options, and --version for the version.',
    'Exit status: 0 success, 1 a bad file or failed write, 2 a bad command or query.',
  ].join('\n\n')
}

export function commandHelp(name: string, command: Command): string {
  const { bold } = styleOf(process.stdout)
  const { usage = ['[FILE...] [OPTIONS]'] } = command
  return [
    wrap(command.description, 0),
    [bold('Usage'), ...usage.map(form => `  intarsia ${name} ${form}`)].join('\n'),
    [bold('Examples'), ...command.examples.map(example => `  ${example}`)].join('\n'),
    ...Object.entries(command.flags).map(([heading, flags]) => [bold(heading), ...flagLines(flags)].join('\n')),
  ].join('\n\n')
}

function flagLines(flags: Flags): string[] {
  return Object.entries(flags).map(([long, { short, value, choices, help }]) => {
    const label = `${short ? `-${short}, ` : '    '}--${long} ${value ?? choices?.join('|') ?? ''}`
    return entry(label.trimEnd(), help, LABEL_WIDTH)
  })
}

function entry(label: string, text: string, labelWidth: number): string {
  const start = label.length + 2 > labelWidth ? `${label}\n${' '.repeat(labelWidth + 2)}` : label.padEnd(labelWidth)
  return `  ${start}${wrap(text, labelWidth + 2)}`
}

/** Wraps text to the help's width, indenting the lines after the first. */
function wrap(text: string, indent: number): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - indent - 1}}(?= |$)|\\S+`, 'g')) ?? []
  return lines.join(`\n${' '.repeat(indent)}`)
}
