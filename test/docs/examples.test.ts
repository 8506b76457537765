// Runs the manual's examples on the samples that the package ships, and compares what they print with what it shows.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { transformSync } from 'esbuild'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { open } from '../../src/index.ts'
import { blocksOf, PAGES, textOf } from './pages.ts'

// Inside the package, where its own name resolves to the build.
mkdirSync('fixtures/generated', { recursive: true })
const cwd = mkdtempSync('fixtures/generated/examples-')
cpSync('examples', cwd, { recursive: true })
afterAll(() => rmSync(cwd, { recursive: true }))

const { name, version, bin } = JSON.parse(textOf('package.json'))
const argumentsFor = code => ['--input-type=module', '--eval', transformSync(code, { loader: 'ts' }).code]

const OPENS_SAMPLE = /open\('(orders\.parquet|veneers\.parquet|stock)'/
const NEVER_ENDS = /createServer\(|new Worker\(/
const programs = PAGES.flatMap(page => blocksOf(page, 'ts')).filter(
  ({ code, output }) => output !== undefined || (OPENS_SAMPLE.test(code) && !NEVER_ENDS.test(code)),
)

test.each(programs)('example $number of $page runs', ({ code, output }) => {
  const printed = execFileSync(process.execPath, argumentsFor(code), { cwd, encoding: 'utf8' })
  if (output !== undefined) expect(printed).toBe(output)
})

const commands = PAGES.flatMap(page => blocksOf(page, 'sh')).filter(({ output }) => output !== undefined)

test.skipIf(process.platform === 'win32').each(commands)('commands $number of $page run', ({ code, output }) => {
  const script = code.replaceAll('npx intarsia', '"$NODE" "$CLI"')
  const env = { ...process.env, NODE: process.execPath, CLI: resolve(bin.intarsia) }
  expect(execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8' })).toBe(output)
})

test('the README and the cookbook show the output of every example that ends', () => {
  const examples = ['README.md', 'docs/cookbook.md'].flatMap(page => blocksOf(page, 'ts'))
  expect(examples.filter(({ code, output }) => output === undefined && !NEVER_ENDS.test(code))).toEqual([])
  expect(examples.length).toBeGreaterThan(5)
})

test('the README installs the file that npm packs', () => {
  expect(new Set(textOf('README.md').match(/[\w.-]+\.tgz/g))).toEqual(new Set([`${name}-${version}.tgz`]))
})

test("the cookbook's API pages through every order of a city, and refuses a bad position", async () => {
  const { code } = blocksOf('docs/cookbook.md', 'ts').find(block => block.code.includes('createServer('))
  const env = { ...process.env, PORT: '0', FORCE_COLOR: '0' }
  const server = spawn(process.execPath, argumentsFor(code), { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void server.kill())
  const [, port] = /port: (\d+)/.exec(String(await once(server.stdout, 'data')))
  const get = query => fetch(`http://127.0.0.1:${port}/?${new URLSearchParams(query)}`)

  const pages = []
  for (let after = ''; after !== null; after = pages.at(-1).after) {
    pages.push(await (await get({ city: 'Kraków', after })).json())
  }
  const all = await (await open('examples/orders.parquet')).scan().toRows({ json: true })
  expect(pages.length).toBeGreaterThan(1)
  expect(pages.flatMap(page => page.rows)).toEqual(all.filter(row => row.address?.city === 'Kraków'))
  expect((await get({ after: '1 OR true' })).status).toBe(400)
})
