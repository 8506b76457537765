// Reads a term, as text or as data, and finds its column in a schema.
import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { badQuery } from '../../common/errors.ts'
import { type FieldPath, ITEM, KEY, stepsOf, VALUE } from '../../common/field-path.ts'
import type { Term } from '../../scan/aggregate-options.ts'
import { ANYTHING, checkOptions, typed } from '../../scan/check-options.ts'
import { findByName } from '../../schema/find-by-name.ts'
import { nearestName, type Path, resolvePath } from '../../schema/resolve.ts'

export const KEY_OPS = ['column', 'year', 'month', 'day', 'hour', 'minute', 'bin', 'key'] as const
export const VALUE_OPS = ['count', 'countDistinct', 'sum', 'avg', 'min', 'max'] as const
const OPS = [...KEY_OPS, ...VALUE_OPS]
type Op = (typeof OPS)[number]

/** What other tools call the functions, for advice. */
const ALIASES: Record<string, Op> = { mean: 'avg', average: 'avg', total: 'sum', distinct: 'countDistinct' }

const NO_EXPRESSIONS = 'A term is a column, or one function of a column: it has no arithmetic, lookups or AS'

const CALL = /^([\p{L}_][\p{L}\p{N}_]*)\s*\((.*)\)$/su

export interface ParsedTerm {
  readonly op: Op
  /** Absent for `count(*)`. */
  readonly path?: Path
  readonly width?: number
  /** The term in words, for messages. */
  readonly text: string
}

/** Text that is exactly a column's name is that column, even if it looks like a call. */
export function parseTerm(term: Term, schema: readonly Field[]): ParsedTerm {
  if (typeof term !== 'string') return parseData(term)
  if (findByName(schema, term)) return { op: 'column', path: term, text: term }
  const text = term.trim()
  const [, name, inside] = CALL.exec(text) ?? []
  if (name === undefined) {
    if (/^\w+\s*\(/.test(text) && !text.includes('.'))
      throw badQuery(`The term ${text} must end with a ). ${NO_EXPRESSIONS}`)
    return { op: 'column', path: text, text }
  }
  const op = opNamed(name, text)
  const argument = findByName(schema, inside) ? inside : inside.trim()
  if (op === 'bin') {
    const comma = argument.lastIndexOf(',')
    const width = comma < 0 ? undefined : Number(argument.slice(comma + 1))
    return checked({ op, path: argument.slice(0, Math.max(0, comma)).trim(), width, text })
  }
  if (op === 'count' && !findByName(schema, argument)) {
    if (argument === '1') return { op, text }
    if (/^distinct\s/i.test(argument))
      return { op: 'countDistinct', path: argument.slice('distinct'.length).trim(), text }
  }
  return checked({ op, path: argument === '*' || argument === '' ? undefined : argument, text })
}

function parseData(term: Exclude<Term, string>): ParsedTerm {
  if (typeof term?.op !== 'string') {
    throw badQuery("A term must be text such as 'sum(price)', or an object such as { op: 'sum', path: 'price' }")
  }
  checkOptions('term', term, { op: ANYTHING, path: ANYTHING, width: typed('number') })
  const { path, width } = term
  const column = path === undefined ? '*' : [path].flat().join('.')
  const call = `${term.op}(${column}${width === undefined ? '' : `, ${width}`})`
  const op = opNamed(term.op, call)
  return checked({ op, path, width, text: op === 'column' ? column : call })
}

function opNamed(name: string, text: string): Op {
  const folded = name.toLowerCase().replaceAll('_', '')
  const op = OPS.find(known => known.toLowerCase() === folded)
  if (op) return op
  const nearest = Object.hasOwn(ALIASES, folded) ? ALIASES[folded] : nearestName(name, OPS)
  // The nearest name may be another function altogether, as min is to median, so all are listed too.
  const guess = nearest ? `Did you mean "${nearest}"? ` : ''
  throw badQuery(`Unknown function "${name}" in ${text}. ${guess}The functions are: ${OPS.slice(1).join(', ')}`)
}

function checked(term: ParsedTerm): ParsedTerm {
  const { op, path, width, text } = term
  if (op === 'bin' && !(Number.isFinite(width) && (width as number) > 0)) {
    throw badQuery(`${text} needs a column and a width above 0, as in bin(price, 10)`)
  }
  if (op !== 'bin' && width !== undefined) throw badQuery(`${text} has a width, which only bin takes`)
  if (path === undefined && op !== 'count') throw badQuery(`${text} needs a column`)
  return term
}

/** A column as an aggregation reads it. */
export interface Input {
  /** It ends at neither a list nor a map. */
  readonly path: FieldPath
  readonly type: DataType
  /** The lists and maps on the way, outermost first. */
  readonly lists: readonly FieldPath[]
}

/** Follows a term's path, and on through any lists and maps at its end. `key` turns off at the first of those maps. */
export function inputOf({ op, path: written, text }: ParsedTerm, schema: readonly Field[]): Input {
  const steps = [...columnOf(written as Path, schema)]
  const lists: FieldPath[] = []
  let type: DataType = { kind: 'struct', fields: schema }
  let wantsKeys = op === 'key'
  for (let at = 0; at < steps.length || type.kind === 'list' || type.kind === 'map'; at++) {
    if (type.kind === 'variant') throw badQuery(`${text} lies inside a variant, whose values have no one type`)
    if (type.kind !== 'struct') lists.push(steps.slice(0, at))
    if (at === steps.length) {
      steps.push(type.kind === 'list' ? ITEM : wantsKeys ? KEY : VALUE)
      wantsKeys &&= type.kind === 'list'
    }
    type = (stepsOf(type).find(([step]) => step === steps[at]) as [string, Field])[1].type
  }
  if (wantsKeys) throw badQuery(`${text} needs a map, but its column holds ${describeType(type)}`)
  return { path: steps, type, lists }
}

/** Text with brackets that names no column was most likely meant as an expression. */
function columnOf(path: Path, schema: readonly Field[]): FieldPath {
  try {
    return resolvePath(schema, path)
  } catch (error) {
    if (typeof path !== 'string' || !/[()[]/.test(path)) throw error
    throw badQuery(`${NO_EXPRESSIONS}. ${(error as Error).message}`)
  }
}
