import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))
const rows = [...readFileSync('docs/api.md', 'utf8').matchAll(/^\| `(intarsia[^`]*)` \|(.*)/gm)]
const subpaths = Object.keys(exports).filter(subpath => subpath !== './package.json')

test.each(subpaths)('%s exports exactly the names that the manual lists', subpath => {
  const declarations = readFileSync(exports[subpath].types.default, 'utf8')
  const exported = [...declarations.matchAll(/^export (?:(?:type )?\{([^}]*)\}|(?:declare )?\S+ (\w+))/gm)].flatMap(
    ([, names, name]) => name ?? names.replaceAll(/\btype |\w+ as /g, '').match(/\w+/g) ?? [],
  )
  const listed = rows
    .filter(([, entry]) => entry === `intarsia${subpath.slice(1)}`)
    .flatMap(([, , cells]) => cells.match(/(?<=`)\w+(?=`)/g))
  expect(declarations).not.toContain('export *')
  expect([...new Set(exported)].sort()).toEqual(listed.sort())
})
