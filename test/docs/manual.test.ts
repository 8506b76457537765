import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { UNTRUSTED_LIMITS } from '../../src/index.ts'
import { TARGETS } from '../fuzz/campaign.ts'
import { blocksOf, PAGES, textOf } from './pages.ts'

const proseOf = page => textOf(page).replace(/^```.*?^```/gms, '')

// Inside the package, where its own name resolves to the build.
mkdirSync('fixtures/generated', { recursive: true })
const folder = mkdtempSync('fixtures/generated/docs-')
afterAll(() => rmSync(folder, { recursive: true }))

test('every example, and the contract of the public types, type-checks against the built package', () => {
  const files = PAGES.flatMap(page =>
    blocksOf(page, 'ts').map(({ code, number }) => {
      const file = `${page.replace(/\W/g, '-')}-${number}.mts`
      writeFileSync(join(folder, file), code)
      return file
    }),
  )
  expect(files.length).toBeGreaterThan(15)
  files.push(join(process.cwd(), 'test/docs/contract.mts'))
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    target: 'es2022',
    types: ['node'],
    skipLibCheck: true,
  }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }))
  const { stdout, status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder], {
    encoding: 'utf8',
  })
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 })
})

test.each(PAGES)('the links of %s lead somewhere', page => {
  const anchorsOf = file =>
    [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

test('the README lists every page', () => {
  const listed = [...textOf('README.md').matchAll(/^\| \[.*?\]\((.*?)\)/gm)].map(([, page]) => page)
  expect(listed.sort()).toEqual(PAGES.filter(page => page.startsWith('docs/')).sort())
})

test('the page on errors names every code, limit and fuzz target', () => {
  const [codes] = /type ErrorCode =.*?\n\n/s.exec(textOf('src/common/errors.ts'))
  const names = [...codes.match(/(?<=')\w+(?=')/g), ...Object.keys(UNTRUSTED_LIMITS), ...Object.keys(TARGETS)]
  const firstCells = textOf('docs/errors.md')
    .match(/^\|[^|]*/gm)
    .join()
  expect(names.filter(name => !firstCells.includes(`\`${name}\``))).toEqual([])
})
