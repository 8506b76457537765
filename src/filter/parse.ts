// Filter text to a predicate, by recursive descent. Words are keywords only where a keyword can stand, so columns
// named `date` or `in` need no quotes.
import type { Field } from '../common/data-type.ts'
import type { ParquetError } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import type { Box } from '../common/statistics.ts'
import { findByName } from '../schema/find-by-name.ts'
import { isStoredLiteral, NULL_HINT, type StoredLiteral } from './literal.ts'
import type { Accessor, Comparison, Operation, Subject } from './operators.ts'
import type { PredicateNode } from './predicate.ts'
import { namesOf, unknownName } from './route.ts'
import { type FilterToken, readToken, syntaxError } from './tokens.ts'

const COMPARISONS: Record<string, Comparison | undefined> = {
  '=': 'eq',
  '==': 'eq',
  '!=': 'ne',
  '<>': 'ne',
  '<': 'lt',
  '<=': 'lte',
  '>': 'gt',
  '>=': 'gte',
}

const UNDERSCORE_HINT = "The wildcard _ is not supported. For an underscore, write '%a!_b%' ESCAPE '!'"

const TYPED_LITERALS = [
  ['X', 'bytes', "pairs of hex digits, as in X'00FF'"],
  ['DATE', 'date', "a date such as '2024-01-31'"],
  ['TIME', 'time', "a time such as '10:00:00.5'"],
  ['TIMESTAMP', 'timestamp', "a timestamp such as '2024-01-31T10:00:00Z'"],
]

/** The schema only tells a column from a value that lacks its quotes. Empty text is true for every row. */
export function parsePredicate(text: string, schema: readonly Field[], limits: Limits): PredicateNode {
  return text.trim() ? new Parser(text, schema, limits).parse() : { op: 'and', parts: [] }
}

export function checkDepth(depth: number, limits: Limits): void {
  checkLimit(limits, 'predicateDepth', depth, "The filter's nesting")
}

class Parser {
  readonly #source: string
  readonly #schema: readonly Field[]
  readonly #limits: Limits
  #token: FilterToken

  constructor(source: string, schema: readonly Field[], limits: Limits) {
    this.#schema = schema
    this.#source = source
    this.#limits = limits
    this.#token = readToken(source, 0)
  }

  parse(): PredicateNode {
    const predicate = this.#junction('or', 0)
    if (this.#token.kind !== 'end') throw this.#expected('AND, OR or the end')
    return predicate
  }

  #junction(op: 'and' | 'or', depth: number): PredicateNode {
    const parts: PredicateNode[] = []
    do parts.push(op === 'or' ? this.#junction('and', depth) : this.#term(depth))
    while (this.#accept(op.toUpperCase()))
    return parts.length === 1 ? parts[0] : { op, parts }
  }

  #term(depth: number): PredicateNode {
    checkDepth(depth, this.#limits)
    if (this.#accept('NOT')) return { op: 'not', part: this.#term(depth + 1) }
    const isAny = this.#isAt('ANY') && this.#peek().text === '('
    if (isAny) this.#advance()
    if (this.#accept('(')) {
      const part = this.#junction('or', depth + 1)
      this.#expect(')')
      return isAny ? { op: 'any', part } : part
    }
    const subject = this.#subject()
    const negated = this.#accept('NOT')
    const part = { ...(negated ? this.#namedOperation('') : this.#operation()), ...subject }
    return negated ? { op: 'not', part } : part
  }

  #subject(): Subject {
    const { kind, text, start } = this.#token
    const next = this.#peek()
    if (kind !== 'word' || next.kind !== 'symbol' || next.text !== '(') return this.#path()
    if (!this.#accept('LEN')) {
      const problem = `${unknownName('function', text, ['len', 'any'])} (text is searched with LIKE and ILIKE)`
      throw syntaxError(this.#source, start, `Expected a column, but ${problem}`)
    }
    this.#advance()
    const { path, accessors = [] } = this.#path()
    this.#expect(')')
    return { path, accessors: [...accessors, { length: true }] }
  }

  #path(): Subject {
    const path = [this.#name()]
    const accessors: Accessor[] = []
    for (;;) {
      if (this.#accept('.')) {
        const names = accessors.length > 0 ? accessors : path
        names.push(this.#name())
      } else if (this.#accept('[')) {
        accessors.push({ key: this.#literal() })
        this.#expect(']')
      } else return accessors.length > 0 ? { path, accessors } : { path }
    }
  }

  #name(): string {
    if (this.#token.kind !== 'word' && this.#token.kind !== 'name') throw this.#expected('a column name')
    return this.#advance().text
  }

  #operation(): Operation {
    const comparison = this.#token.kind === 'symbol' && COMPARISONS[this.#token.text]
    if (comparison) {
      this.#advance()
      return this.#isAtColumn() ? { op: comparison, other: this.#other() } : { op: comparison, value: this.#literal() }
    }
    if (!this.#accept('IS')) return this.#namedOperation('a comparison, IS NULL, ')
    const op = this.#accept('NOT') ? 'isNotNull' : 'isNull'
    this.#expect('NULL')
    return { op }
  }

  /** Whether the right side of a comparison is a column. `DATE` or `X` is one only if no string follows. */
  #isAtColumn(): boolean {
    const { kind, text } = this.#token
    if (kind !== 'word') return kind === 'name'
    return (
      !/^(true|false|null)$/i.test(text) && !(/^(x|date|time|timestamp)$/i.test(text) && this.#peek().kind === 'string')
    )
  }

  #other(): Subject {
    const { start } = this.#token
    const other = this.#subject()
    const [name] = namesOf(other.path, this.#schema)
    if (findByName(this.#schema, name)) return other
    const problem = unknownName(
      'column',
      name,
      this.#schema.map(field => field.name),
    )
    throw syntaxError(this.#source, start, `Expected a value (strings take single quotes), and ${problem}`)
  }

  /** Parses an operator that is a keyword. Only these may follow NOT. */
  #namedOperation(alternatives: string): Operation {
    if (this.#accept('IN')) return { op: 'in', values: this.#list() }
    if (this.#accept('BETWEEN')) {
      const low = this.#literal()
      this.#expect('AND')
      return { op: 'between', low, high: this.#literal() }
    }
    if (this.#accept('LIKE')) return this.#pattern(false)
    if (this.#accept('ILIKE')) return this.#pattern(true)
    if (!this.#accept('INTERSECTS')) throw this.#expected(`${alternatives}IN, BETWEEN, LIKE, ILIKE or INTERSECTS`)
    const edges = (['planar', 'spherical'] as const).find(name => this.#accept(name.toUpperCase()))
    this.#expect('BBOX')
    const { start } = this.#token
    const box = this.#list().map(value => (typeof value === 'object' ? Number(value.number) : value))
    if (box.length !== 4 || !box.every(Number.isFinite)) {
      throw syntaxError(this.#source, start, 'Expected four numbers: BBOX(xmin, ymin, xmax, ymax)')
    }
    return { op: 'intersects', box: box as readonly unknown[] as Box, ...(edges && { edges }) }
  }

  #pattern(ignoreCase: boolean): Operation {
    const { kind, text, start } = this.#token
    if (kind !== 'string') throw this.#expected("a pattern such as '%abc%'")
    this.#advance()
    let escaper: string | undefined
    if (this.#accept('ESCAPE')) {
      if (this.#token.kind !== 'string' || this.#token.text.length !== 1)
        throw this.#expected('one character in quotes')
      escaper = this.#advance().text
    } else if (!ignoreCase && /^[^%]*%$/.test(text)) return { op: 'startsWith', value: text.slice(0, -1) }
    const pieces = ['']
    for (let at = 0; at < text.length; at++) {
      if (text[at] === escaper) {
        if (++at === text.length) throw syntaxError(this.#source, start, 'The pattern ends with its escape character')
      } else if (text[at] === '_') throw syntaxError(this.#source, start, UNDERSCORE_HINT)
      else if (text[at] === '%') {
        pieces.push('')
        continue
      }
      pieces[pieces.length - 1] += text[at]
    }
    return { op: 'like', pieces, ignoreCase }
  }

  #list(): StoredLiteral[] {
    const values: StoredLiteral[] = []
    this.#expect('(')
    if (this.#accept(')')) return values
    do values.push(this.#literal())
    while (this.#accept(','))
    this.#expect(')')
    return values
  }

  #literal(): StoredLiteral {
    const { kind, text, start } = this.#token
    if (kind === 'string') return this.#advance().text
    if (kind === 'number') {
      this.#advance()
      return /^-?\d{1,15}$/.test(text) ? Number(text) + 0 : { number: text }
    }
    if (this.#accept('TRUE')) return true
    if (this.#accept('FALSE')) return false
    if (this.#isAt('NULL')) throw syntaxError(this.#source, start, NULL_HINT)
    for (const [keyword, tag, form] of TYPED_LITERALS) {
      if (!this.#accept(keyword)) continue
      const literal = { [tag]: this.#token.text }
      if (this.#token.kind !== 'string' || !isStoredLiteral(literal)) throw this.#expected(form)
      this.#advance()
      return literal
    }
    throw this.#expected(kind === 'word' || kind === 'name' ? 'a value (strings take single quotes)' : 'a value')
  }

  #isAt(keywordOrSymbol: string): boolean {
    const { kind, text } = this.#token
    return (kind === 'word' || kind === 'symbol') && text.toUpperCase() === keywordOrSymbol
  }

  #accept(keywordOrSymbol: string): boolean {
    const seen = this.#isAt(keywordOrSymbol)
    if (seen) this.#advance()
    return seen
  }

  #expect(keywordOrSymbol: string): void {
    if (!this.#accept(keywordOrSymbol)) throw this.#expected(`"${keywordOrSymbol}"`)
  }

  #peek(): FilterToken {
    return readToken(this.#source, this.#token.end)
  }

  #advance(): FilterToken {
    const token = this.#token
    this.#token = readToken(this.#source, token.end)
    return token
  }

  #expected(what: string): ParquetError {
    const { kind, start } = this.#token
    return syntaxError(this.#source, start, `Expected ${what}${kind === 'end' ? ', but the text ends' : ''}`)
  }
}
