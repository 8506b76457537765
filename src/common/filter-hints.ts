// Names the likely cause of a filter's syntax error: text pasted from a document, or another language's habits. Only
// the command line and the viewer import this, so a page that uses the library does not download it.

interface Hint {
  /** Tested on the text before the error. */
  readonly before?: RegExp
  /** Tested on the text from the error on. */
  readonly from?: RegExp
  readonly hint: string
}

const STRAIGHT_QUOTES = `Curly quotes are not quotes here. Write 'text' for a string, and "name" for a column`
const NO_WHERE = 'Write only the condition, without WHERE'
const NO_OUTER_QUOTES = 'Put no quotes around the whole filter, and only double quotes around a column name'

/** The first that matches is used. */
const HINTS: readonly Hint[] = [
  { from: /^[‘’‚“”„«»´′″]/, hint: STRAIGHT_QUOTES },
  { from: /^('[^']*[‘’][^']*|"[^"]*[“”][^"]*)$/, hint: STRAIGHT_QUOTES },
  { before: /^\s*where\s+(not\s+)?$/i, from: /^[\p{L}_"(]/u, hint: NO_WHERE },
  { before: /^\s*$/, from: /^where\s*\(/i, hint: NO_WHERE },
  { before: /^\s*select\s+$/i, from: /\bfrom\b/i, hint: 'Write only the condition that would follow WHERE' },
  {
    from: /^(order\s+by|group\s+by|limit\s+\d)/i,
    hint: 'A filter is only a condition, without ORDER BY, GROUP BY or LIMIT',
  },
  { from: /^;\s*$/, hint: 'Leave out the semicolon' },
  { from: /^&/, hint: 'Write AND in place of & or &&' },
  { from: /^\|/, hint: 'Write OR in place of | or ||' },
  { from: /^!(?!=)/, hint: 'Write NOT in place of !' },
  { before: /[=!]=$/, from: /^=/, hint: 'Write = or != in place of === or !==' },
  { before: /=$/, from: /^[<>]/, hint: 'Write >= or <= in place of => or =<' },
  { before: /^\s*$/, from: /^'/, hint: NO_OUTER_QUOTES },
  { before: /^\s*"[^"]*[<=>][^"]*"\s*$/, from: /^$/, hint: NO_OUTER_QUOTES },
  { from: /^[≤≥≠]/, hint: 'Write <=, >= or != in place of ≤, ≥ or ≠' },
  { from: /^[−–—]\d/, hint: 'This is not the minus sign of a keyboard. Write -' },
  { from: /^`/, hint: 'Put a column name in double quotes, not in backticks' },
  { before: /\bin\s*$/i, from: /^\[/, hint: 'The list after IN takes round brackets' },
  { before: /\bi?like\s*$/i, from: /^"/, hint: 'A pattern takes single quotes' },
  { before: /\b\d{4}$/, from: /^-\d\d-\d\d/, hint: "A date takes single quotes, as in '2024-01-31'" },
  { before: /\d$/, from: /^,\d/, hint: 'Write a number without commas, and with a point before its decimals' },
]

/** What is probably wrong with a filter whose parsing failed at `position`, if that is a known mistake. */
export function filterHint(filter: string, position: number): string | undefined {
  const [head, tail] = [filter.slice(0, position), filter.slice(position)]
  const invisible = /^\p{Cf}/u.exec(tail)?.[0].codePointAt(0)
  if (invisible) return `Delete the invisible character U+${invisible.toString(16).toUpperCase().padStart(4, '0')}`
  return HINTS.find(({ before, from }) => (before?.test(head) ?? true) && (from?.test(tail) ?? true))?.hint
}
