// The manual's pages, and the code blocks in them.
import { readdirSync, readFileSync } from 'node:fs'

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs')
    .filter(name => name.endsWith('.md'))
    .map(name => `docs/${name}`),
]

export const textOf = page => readFileSync(page, 'utf8')

/** A page's blocks in one language. `output` is the text block that directly follows one, if any does. */
export const blocksOf = (page, language) =>
  Array.from(
    textOf(page).matchAll(
      new RegExp(`^~~~${language}\n(.*?)^~~~\n(?:\n~~~text\n(.*?)^~~~)?`.replaceAll('~', '`'), 'gms'),
    ),
    ([, code, output], index) => ({ page, number: index + 1, code, output }),
  )
