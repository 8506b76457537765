// Splits filter text into tokens, one at a time.
import { ParquetError } from '../common/errors.ts'

export interface FilterToken {
  /** 'name' is a double-quoted name, and 'word' a bare name or a keyword. */
  readonly kind: 'word' | 'name' | 'string' | 'number' | 'symbol' | 'end'
  /** The token's text, without any quotes. */
  readonly text: string
  readonly start: number
  readonly end: number
}

const TOKEN =
  /\s*(?:([\p{L}_$][\p{L}\p{M}\p{N}_$]*)|([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(<[=>]?|[>=!]=?|\S)|$)/uy
const EXCERPT_REACH = 40

/** The first token at or after `from`. */
export function readToken(source: string, from: number): FilterToken {
  TOKEN.lastIndex = from
  const [whole, word, number, symbol] = TOKEN.exec(source) as RegExpExecArray
  const text = word ?? number ?? symbol ?? ''
  const start = from + whole.length - text.length
  if (symbol === "'" || symbol === '"') return readQuoted(source, start, symbol)
  const kind = word ? 'word' : number ? 'number' : symbol ? 'symbol' : 'end'
  return { kind, text, start, end: start + text.length }
}

function readQuoted(source: string, start: number, quote: string): FilterToken {
  let close = source.indexOf(quote, start + 1)
  while (close >= 0 && source[close + 1] === quote) close = source.indexOf(quote, close + 2)
  if (close < 0) throw syntaxError(source, start, `This ${quote} is never closed`)
  const text = source.slice(start + 1, close).replaceAll(quote + quote, quote)
  return { kind: quote === '"' ? 'name' : 'string', text, start, end: close + 1 }
}

/** Makes an error whose message ends with the text around `position`, and a caret under it. */
export function syntaxError(source: string, position: number, problem: string): ParquetError {
  const from = Math.max(0, position - EXCERPT_REACH)
  const excerpt = source.slice(from, position + EXCERPT_REACH).replace(/\p{Cc}/gu, ' ')
  const caret = `${' '.repeat(position - from)}^`
  const reason = `Syntax error in the filter at position ${position}. ${problem}\n  ${excerpt}\n  ${caret}`
  return new ParquetError('BAD_QUERY', reason, { position })
}
