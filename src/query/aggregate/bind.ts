// Checks the options of `aggregate` against a scan's schema, and works out the result's.
import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { badQuery } from '../../common/errors.ts'
import { type FieldPath, leavesOf, pathKey } from '../../common/field-path.ts'
import type { AggregateOptions, Term } from '../../scan/aggregate-options.ts'
import { formatPath } from '../../schema/format-path.ts'
import { quoteName } from '../../schema/resolve.ts'
import { type Bucket, bucketOf, widestDecimal } from './buckets.ts'
import { type Input, inputOf, KEY_OPS, type ParsedTerm, parseTerm, type VALUE_OPS } from './terms.ts'
import { isFloating } from './words.ts'

export interface Key {
  readonly text: string
  readonly input: Input
  /** Absent where each value is its own group. */
  readonly bucket?: Bucket
  /** Of the result. */
  readonly type: DataType
}

export interface Value {
  readonly text: string
  readonly op: (typeof VALUE_OPS)[number]
  /** Absent for `count(*)`. */
  readonly input?: Input
  /** Of the result. */
  readonly type: DataType
}

/** What to compute. Plain data, which can be sent to a worker. */
export interface Aggregation {
  readonly keys: readonly Key[]
  readonly values: readonly Value[]
  /** The chain of lists and maps whose innermost items are counted. Without any, rows are. */
  readonly lists: readonly FieldPath[]
  /** Of the result: the keys, then the values. */
  readonly schema: readonly Field[]
  /** The leaves to read. */
  readonly leaves: readonly FieldPath[]
}

export function bindAggregation({ by = [], values = {} }: AggregateOptions, schema: readonly Field[]): Aggregation {
  const keyTerms: [string, Term][] = Array.isArray(by) ? by.map(text => [text, text]) : Object.entries(by)
  const valueTerms = Object.entries(values)
  const names = [...keyTerms, ...valueTerms].map(([name]) => name)
  if (names.length === 0) throw badQuery("aggregate needs by, values or both, such as values: { rows: 'count(*)' }")
  const repeated = names.find((name, i) => names.indexOf(name) < i)
  if (repeated !== undefined) throw badQuery(`Two columns of the result are named "${repeated}"`)

  const keys = keyTerms.map(([, term]) => bindKey(parseTerm(term, schema), schema))
  const bound = valueTerms.map(([, term]) => bindValue(parseTerm(term, schema), schema))
  const terms = [...keys, ...bound]
  const isCount = (term: Key | Value): boolean => 'op' in term && term.op.startsWith('count')
  return {
    keys,
    values: bound,
    lists: chainOf(terms, schema),
    schema: terms.map((term, i) => ({ name: names[i], type: term.type, nullable: !isCount(term) })),
    leaves: terms.flatMap(({ input }) => (input ? [leafOf(input)] : [])),
  }
}

function bindKey(term: ParsedTerm, schema: readonly Field[]): Key {
  const { op, text } = term
  if (!(KEY_OPS as readonly string[]).includes(op)) throw badQuery(`${text} cannot be a key; it belongs in values`)
  const input = inputOf(term, schema)
  checkLeaf(text, input, schema)
  if (op === 'column' || op === 'key') return { text, input, type: input.type }
  return { text, input, ...bucketOf(term, input.type) }
}

function bindValue(term: ParsedTerm, schema: readonly Field[]): Value {
  const { text } = term
  const op = term.op as Value['op']
  const int64: DataType = { kind: 'int64' }
  if (term.path === undefined) return { text, op, type: int64 }
  const input = inputOf(term, schema)
  if ((KEY_OPS as readonly string[]).includes(op)) {
    const column = formatPath(schema, input.path)
    throw badQuery(`${text} is no aggregate. Put it in by, or use a function such as max(${column})`)
  }
  if (op !== 'count') checkLeaf(text, input, schema)
  const { type } = input
  if (op === 'count' || op === 'countDistinct') return { text, op, input, type: int64 }
  if (op === 'min' || op === 'max') {
    if (type.kind === 'interval' || type.kind === 'geometry' || type.kind === 'geography') {
      throw badQuery(`${text} needs values that have an order, but its column holds ${describeType(type)}`)
    }
    return { text, op, input, type }
  }
  if (!/int\d|float|decimal|boolean|null/.test(type.kind)) {
    const advice = 'Did you mean count, countDistinct, min or max?'
    throw badQuery(`${text} needs numbers, but its column holds ${describeType(type)}. ${advice}`)
  }
  if (op === 'avg' || isFloating(type)) return { text, op, input, type: { kind: 'float64' } }
  return {
    text,
    op,
    input,
    type: type.kind === 'decimal' ? widestDecimal(type) : type.kind === 'uint64' ? type : int64,
  }
}

function checkLeaf(text: string, { path, type }: Input, schema: readonly Field[]): void {
  if (type.kind === 'variant') throw badQuery(`${text} is over a variant, whose values have no one type`)
  if (type.kind !== 'struct') return
  const names = path.length > 0 ? formatPath(schema, path).replace(/\.value$/, '') : ''
  const example = type.fields.length > 0 ? `, such as ${names}.${quoteName(type.fields[0].name)}` : ''
  throw badQuery(`${text} is over a struct. Name one of its fields${example}`)
}

/** Any one leaf of a struct says where the struct is null. */
function leafOf({ path, type }: Input): FieldPath {
  return [...path, ...leavesOf([{ name: '', type, nullable: true }])[0].path.slice(1)]
}

/** The longest of the terms' chains of lists, of which every other must be a start. */
function chainOf(terms: readonly (Key | Value)[], schema: readonly Field[]): readonly FieldPath[] {
  let longest = { text: '', lists: [] as readonly FieldPath[] }
  for (const { text, input } of terms) {
    const lists = input?.lists ?? []
    const fork = lists.findIndex((list, i) => i < longest.lists.length && pathKey(list) !== pathKey(longest.lists[i]))
    if (fork >= 0) {
      const [first, second] = [longest.lists[fork], lists[fork]].map(list => formatPath(schema, list))
      throw badQuery(
        `${longest.text} and ${text} lie on two unrelated lists, ${first} and ${second}. Aggregate each in a query of its own`,
      )
    }
    if (lists.length > longest.lists.length) longest = { text, lists }
  }
  return longest.lists
}
