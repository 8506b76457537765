import { badQuery } from './errors.ts'

/** Splits at the dots outside quotes. Within quotes, `""` is a quote. */
export function splitPath(text: string): string[] {
  const names: string[] = []
  for (let at = 0; at <= text.length; at++) {
    if (text[at] !== '"') {
      const dot = text.indexOf('.', at)
      const end = dot < 0 ? text.length : dot
      names.push(text.slice(at, end))
      at = end
      continue
    }
    let close = text.indexOf('"', at + 1)
    while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2)
    if (close < 0) throw badQuery(`The column path ${text} has a quote that is not closed`)
    names.push(text.slice(at + 1, close).replaceAll('""', '"'))
    at = close + 1
    if (at < text.length && text[at] !== '.')
      throw badQuery(`The column path ${text} needs a dot after the closing quote`)
  }
  return names
}
