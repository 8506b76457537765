import { parseArgs } from 'node:util'
import { nearestName } from '../schema/resolve.ts'
import { UsageError } from './failure.ts'

interface Flag {
  readonly help: string
  readonly short?: string
  /** What the help calls the value. A flag with neither this nor `choices` is a switch. */
  readonly value?: string
  readonly choices?: readonly string[]
}

export type Flags = Readonly<Record<string, Flag>>

export interface Command {
  /** What follows the command's name, one entry for each form. Default: `[FILE...] [OPTIONS]`. */
  readonly usage?: readonly string[]
  readonly description: string
  /** The flags, grouped by their heading in the help. */
  readonly flags: Readonly<Record<string, Flags>>
  readonly examples: readonly string[]
  run(args: Arguments): Promise<void>
}

export const JSON_FLAG: Flags = { json: { help: 'Print the report as JSON' } }

/** Our command or flag for each name that SQL and other Parquet tools use. Only for suggestions in errors. */
const SYNONYMS = new Map([
  ['describe', 'schema'],
  ['summarize', 'stats'],
  ['rowcount', 'count'],
  ['select', 'columns'],
  ['filter', 'where'],
  ['order-by', 'sort'],
  ['group-by', 'by'],
  ['snapshot-id', 'snapshot'],
  ['format', 'json'],
])

/** The command or flag among `names` that an unknown one may stand for. */
export function intendedName(name: string, names: readonly string[]): string | undefined {
  return names.find(known => known === SYNONYMS.get(name.toLowerCase())) ?? nearestName(name, names)
}

export class Arguments {
  readonly positionals: readonly string[]
  readonly #values: ReadonlyMap<string, readonly string[]>

  constructor(positionals: readonly string[], values: ReadonlyMap<string, readonly string[]>) {
    this.positionals = positionals
    this.#values = values
  }

  has(flag: string): boolean {
    return this.#values.has(flag)
  }

  all(flag: string): readonly string[] {
    return this.#values.get(flag) ?? []
  }

  /** The last value given. */
  text(flag: string): string | undefined {
    return this.all(flag).at(-1)
  }

  wholeNumber(flag: string, least = 0): number | undefined {
    const text = this.text(flag)
    return text === undefined ? undefined : parseWholeNumber(text, `--${flag}`, least)
  }
}

export function parseWholeNumber(text: string, subject: string, least = 0): number {
  const value = /^\d+(_\d+)*$/.test(text) ? Number(text.replaceAll('_', '')) : Number.NaN
  if (Number.isSafeInteger(value) && value >= least) return value
  throw new UsageError(`${subject} takes a whole number, ${least} or more, not "${text}"`)
}

export function parseArguments(name: string, command: Command, args: string[]): Arguments {
  const flags: Flags = Object.assign({ help: { short: 'h' } }, ...Object.values(command.flags))
  const takesValue = (flag: Flag): boolean => flag.value !== undefined || flag.choices !== undefined
  const options = Object.fromEntries(
    Object.entries(flags).map(([long, flag]) => [
      long,
      { type: takesValue(flag) ? ('string' as const) : ('boolean' as const), ...(flag.short && { short: flag.short }) },
    ]),
  )
  // Strict mode is off because parseArgs's own messages run to several lines and suggest nothing.
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true })
  const given = tokens.filter(token => token.kind === 'option')
  if (given.some(token => token.name === 'help')) return new Arguments([], new Map([['help', []]]))

  const values = new Map<string, string[]>()
  for (const { name: long, rawName, value, inlineValue } of given) {
    if (!Object.hasOwn(flags, long)) {
      const nearest = long.length > 1 && intendedName(long, Object.keys(flags))
      const advice = nearest ? `Did you mean --${nearest}?` : `See intarsia ${name} --help`
      throw new UsageError(`${name} has no option ${rawName}. ${advice}`)
    }
    const flag = flags[long]
    if (!takesValue(flag) && value !== undefined) throw new UsageError(`${rawName} takes no value`)
    if (takesValue(flag) && (value === undefined || (!inlineValue && value.startsWith('--')))) {
      throw new UsageError(`${rawName} needs a value`)
    }
    if (flag.choices && !flag.choices.includes(value ?? '')) {
      throw new UsageError(`${rawName} takes one of ${flag.choices.join(', ')}, not "${value}"`)
    }
    values.set(long, [...(values.get(long) ?? []), value ?? ''])
  }
  return new Arguments(positionals, values)
}
