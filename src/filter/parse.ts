// Filter text to a predicate, by recursive descent. Words are keywords only where a keyword can stand, so columns
// named `date` or `in` need no quotes.
import type { ParquetError } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import type { Box } from '../common/statistics.ts'
import { isStoredLiteral, NULL_HINT, type StoredLiteral } from './literal.ts'
import type { Accessor, Comparison, Operation, Subject } from './operators.ts'
import type { PredicateNode } from './predicate.ts'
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

const TYPED_LITERALS = [
  ['X', 'bytes', "pairs of hex digits, as in X'00FF'"],
  ['DATE', 'date', "a date such as '2024-01-31'"],
  ['TIME', 'time', "a time such as '10:00:00.5'"],
  ['TIMESTAMP', 'timestamp', "a timestamp such as '2024-01-31T10:00:00Z'"],
]

export function parsePredicate(text: string, limits: Limits): PredicateNode {
  return new Parser(text, limits).parse()
}

export function checkDepth(depth: number, limits: Limits): void {
  checkLimit(limits, 'predicateDepth', depth, "The filter's nesting")
}

class Parser {
  readonly #source: string
  readonly #limits: Limits
  #token: FilterToken

  constructor(source: string, limits: Limits) {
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
    const isAny = this.#isAt('ANY') && readToken(this.#source, this.#token.end).text === '('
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
      return { op: comparison, value: this.#literal() }
    }
    if (!this.#accept('IS')) return this.#namedOperation('a comparison, IS NULL, ')
    const op = this.#accept('NOT') ? 'isNotNull' : 'isNull'
    this.#expect('NULL')
    return { op }
  }

  /** Parses an operator that is a keyword. Only these may follow NOT. */
  #namedOperation(alternatives: string): Operation {
    if (this.#accept('IN')) return { op: 'in', values: this.#list() }
    if (this.#accept('BETWEEN')) {
      const low = this.#literal()
      this.#expect('AND')
      return { op: 'between', low, high: this.#literal() }
    }
    if (this.#accept('LIKE')) {
      const { kind, text } = this.#token
      if (kind !== 'string' || !/^[^%]*%$/.test(text))
        throw this.#expected("a prefix with one % at its end, as in 'abc%'")
      this.#advance()
      return { op: 'startsWith', value: text.slice(0, -1) }
    }
    if (!this.#accept('INTERSECTS')) throw this.#expected(`${alternatives}IN, BETWEEN, LIKE or INTERSECTS`)
    const edges = (['planar', 'spherical'] as const).find(name => this.#accept(name.toUpperCase()))
    this.#expect('BBOX')
    const { start } = this.#token
    const box = this.#list().map(value => (typeof value === 'object' ? Number(value.number) : value))
    if (box.length !== 4 || !box.every(Number.isFinite)) {
      throw syntaxError(this.#source, start, 'Expected four numbers: BBOX(xmin, ymin, xmax, ymax)')
    }
    return { op: 'intersects', box: box as readonly unknown[] as Box, ...(edges && { edges }) }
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
