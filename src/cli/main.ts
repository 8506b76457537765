#!/usr/bin/env node
import { ParquetError } from '../common/errors.ts'
import { intendedName, parseArguments } from './arguments.ts'
import { COMMANDS } from './commands/index.ts'
import { messageOf, UsageError, withFilterHint } from './failure.ts'
import { commandHelp, overview, version } from './help.ts'
import { OutputClosed, print } from './output/stdout.ts'
import { escapeControls } from './output/terminal.ts'

async function dispatch([name, ...rest]: readonly string[]): Promise<void> {
  if (name === undefined) {
    process.stderr.write(`${overview(false)}\n`)
    process.exitCode = 2
    return
  }
  if (name === '--version' || name === '-V' || name === '-v') return print(version())
  if (name === 'help' || name === '--help' || name === '-h') {
    return rest.length > 0 && !rest[0].startsWith('-') && rest[0] !== 'help'
      ? dispatch([rest[0], '--help'])
      : print(overview(true))
  }
  if (!Object.hasOwn(COMMANDS, name)) throw unknownCommand(name)
  const { command } = await COMMANDS[name].load()
  const args = parseArguments(name, command, rest)
  if (args.has('help')) return print(commandHelp(name, command))
  try {
    await command.run(args)
  } catch (error) {
    throw withFilterHint(error, args.text('where'))
  }
}

function unknownCommand(name: string): UsageError {
  if (name.startsWith('-')) return new UsageError('The command comes before its options; see intarsia --help')
  // A URL may hold a secret, so what looks like a source is not repeated.
  if (/[./]/.test(name)) return new UsageError('A command comes before the file, as in: intarsia head FILE')
  const nearest = intendedName(name, Object.keys(COMMANDS))
  return new UsageError(`Unknown command "${name}". ${nearest ? `Did you mean "${nearest}"?` : 'See intarsia --help'}`)
}

// A failure to write to standard error cannot be reported anywhere.
process.stderr.on('error', () => {})
try {
  await dispatch(process.argv.slice(2))
} catch (error) {
  if (!(error instanceof OutputClosed)) {
    process.stderr.write(`intarsia: ${escapeControls(messageOf(error))}\n`)
    process.exitCode =
      error instanceof UsageError || (error instanceof ParquetError && error.code === 'BAD_QUERY') ? 2 : 1
  }
}
