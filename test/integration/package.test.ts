// The package as users get it: from a tarball, or built on installation from a git URL.
import { cpSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { orders, ordersFile } from '../io/support/orders.ts'
import { ROOT, run } from './support/programs.ts'
import { emptyProject, packedProject } from './support/project.ts'

const ROWS = orders(50)
const READ = `open('orders.parquet')
  .then(orders => orders.scan().toRows({ maps: 'entries' }))
  .then(rows => console.log(JSON.stringify(rows)))`
const TYPED = `
  import { col, open, ParquetError } from 'intarsia'
  export async function total(): Promise<number> {
    const scan = (await open('orders.parquet', { headers: { a: 'b' } })).scan<{ id: number }>({ where: col('id').gt(1) })
    const [row] = await scan.toRows()
    // @ts-expect-error: the row type has no such field
    row.other
    for await (const batch of scan) batch.column('id').as('int32').values satisfies Int32Array
    return row.id
  }
  export const codeOf = (error: unknown): string | false => error instanceof ParquetError && error.code`
/** Types that pass from one entry point to another, and one that is no value. */
const SHARED = `
  import { Batch, open } from 'intarsia'
  import { toFeatures } from 'intarsia/geo'
  export async function features() {
    const table = await (await open('places.parquet')).scan().toTable()
    // @ts-expect-error: Batch is exported as a type alone
    table instanceof Batch
    return toFeatures(table)
  }`
const FILES = {
  'orders.parquet': ordersFile(ROWS, { codec: 'ZSTD' }),
  'import.mjs': `import { open } from 'intarsia'\n${READ}`,
  'require.cjs': `const { open } = require('intarsia')\n${READ}`,
  'both.cjs': `import('intarsia').then(esm => console.log(String(esm.ParquetError === require('intarsia').ParquetError)))`,
  'typed.mts': TYPED,
  'typed.cts': TYPED,
  'shared.mts': SHARED,
  'shared.cts': SHARED,
  'fails.mjs': `import { open } from 'intarsia'\nopen(new Uint8Array(20)).catch(error => console.log(error.stack))`,
  'fails.cjs': `require('intarsia').open(new Uint8Array(20)).catch(error => console.log(error.stack))`,
}
const REQUIRES_MODULES = process.features.require_module

async function gitProject() {
  const repository = emptyProject()
  const isSource = path => !/(^|\/)(\.git|node_modules|\.types|dist|generated|data)$/.test(relative(ROOT, path))
  cpSync(ROOT, repository.folder, { recursive: true, filter: isSource })
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'All']])
    await repository.run('git', [...settings, ...args])
  const project = emptyProject()
  await project.install(`git+${pathToFileURL(repository.folder)}`).finally(repository.remove)
  return project
}

describe.each([
  ['a tarball', packedProject],
  ['a git URL', gitProject],
])('installed from %s', (_, create) => {
  let project: Awaited<ReturnType<typeof packedProject>>
  beforeAll(async () => {
    project = await create()
    project.write(FILES)
  })
  afterAll(() => project?.remove())

  test.each([
    ['import', ['import.mjs']],
    ['require', ['require.cjs']],
    [
      'require as before Node 20.19',
      [...(REQUIRES_MODULES ? ['--no-experimental-require-module'] : []), 'require.cjs'],
    ],
  ])('it reads by %s', async (_, args) => {
    expect(JSON.parse(await project.run(process.execPath, args))).toEqual(ROWS)
  })

  test.runIf(REQUIRES_MODULES)('import and require give the same classes', async () => {
    expect(await project.run(process.execPath, ['both.cjs'])).toBe('true\n')
  })

  test('npx runs its command', async () => {
    expect(await project.run('npx', ['--no-install', 'intarsia', 'cat', 'orders.parquet'])).toContain('Butikk nº 1')
  })

  test.each([
    [
      'Node',
      ['--module', 'node16', '--lib', 'es2022', '--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')],
    ],
    ['a browser', ['--module', 'preserve', '--lib', 'es2022,dom']],
  ])('its types compile for %s', async (_, flags) => {
    const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict', '--target', 'es2022']
    expect(
      await project.run(process.execPath, [...tsc, ...flags, 'typed.mts', 'typed.cts', 'shared.mts', 'shared.cts']),
    ).toBe('')
  })

  if (create !== packedProject) return

  test.each(['fails.mjs', 'fails.cjs'])('the stack of %s leads to source files in the package', async script => {
    const flags = ['--enable-source-maps', ...(REQUIRES_MODULES ? ['--no-experimental-require-module'] : [])]
    const stack = await project.run(process.execPath, [...flags, script])
    const [, name, path, line] = /at (\w+) \((\S+\.ts):(\d+):\d+\)/.exec(stack)
    expect(path).toContain('node_modules/intarsia/src/')
    expect(readFileSync(path, 'utf8').split('\n')[line - 1], name).toMatch(/Error\(|throw /)
  })

  test('nothing runs on installation', () => {
    const { packages } = JSON.parse(readFileSync(join(project.folder, 'package-lock.json'), 'utf8'))
    expect(Object.keys(packages)).toContain('node_modules/intarsia')
    expect(Object.keys(packages).filter(name => packages[name].hasInstallScript)).toEqual([])
  })

  test('publint and attw find nothing', async () => {
    expect(await run('npx', ['--no-install', 'publint', '--strict', project.tarball])).toContain('All good')
    expect(await run('npx', ['--no-install', 'attw', '--no-definitely-typed', project.tarball])).toContain(
      'No problems found',
    )
  })
})
