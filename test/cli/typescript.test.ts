import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { rowDeclaration } from '../../src/cli/formats/typescript.ts'
import { open } from '../../src/index.ts'
import { LEAF_TYPES } from '../support/leaf-types.ts'
import { column, list, map, struct, writeParquet } from '../support/writer.ts'
import { HOSTILE, RAW_CONTROL, workspace } from './support.ts'

const { path, output, write } = workspace()
const required = { required: true }
const NAMES = [HOSTILE, '*/ oops /*', '": 1 }; oops; type X = { "', 'a\\', 'a\u2028b', 'new', '1st', 'größe']
const SAMPLES = {
  boolean: true,
  float: Number.NaN,
  string: 'a',
  binary: new Uint8Array(2),
  fixedBinary: new Uint8Array(5),
  interval: new Uint8Array(12),
  uuid: '00000000-0000-0000-0000-000000000001',
}

function storedValue({ kind, unit }) {
  const isWide = /int64|decimal|timestamp/.test(kind) || (kind === 'time' && unit !== 'ms')
  return SAMPLES[kind.replace(/\d+$/, '')] ?? (isWide ? 1n : 1)
}

const leaves = Object.entries(LEAF_TYPES)
const full = {
  ...Object.fromEntries(leaves.map(([name, { dataType }]) => [name, storedValue(dataType)])),
  odd: Object.fromEntries(NAMES.map(name => [name, 1])),
  lists: [[1n, null], null],
  pairs: [
    [1n, { at: 1 }],
    [2n, null],
  ],
}
const bytes = writeParquet(
  [
    ...leaves.map(([name]) => column(name, name, required)),
    struct(
      'odd',
      NAMES.map(name => column(name, 'int32', required)),
    ),
    list('lists', list('element', column('element', 'int64'))),
    map('pairs', column('key', 'int64', required), struct('value', [column('at', 'date')])),
  ],
  [full, { ...full, odd: null, lists: null, pairs: null }],
)

/** TypeScript source for a value. */
function literal(value) {
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'number') return String(value)
  if (value instanceof Date || value instanceof Uint8Array) return `new ${value.constructor.name}(0)`
  if (value instanceof Map) return `new Map(${literal([...value])})`
  if (Array.isArray(value)) return `[${value.map(literal)}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${literal(item)}`)}}`
}

test('the row type takes the rows of its value options, and no others', async () => {
  const dataset = await open(bytes)
  const forms = [
    {},
    { json: true },
    { int64: 'number', decimals: 'number', temporal: 'raw', maps: 'object' },
    { int64: 'string', decimals: 'bigint', temporal: 'iso', maps: 'entries' },
  ]
  const types = forms.map(form => rowDeclaration(dataset.schema, form))
  const rows = await Promise.all(forms.map(async form => literal(await dataset.scan().toRows(form))))
  write('all.parquet', bytes)
  const flags = '--int64 number --decimals number --temporal raw --maps object'
  expect(await output(`schema all.parquet --typescript ${flags}`)).toBe(`${types[2]}\n`)
  expect(types.join('\n')).not.toMatch(RAW_CONTROL)

  const files = types.map((type, i) => {
    const others = `const others = ${rows[(i + 1) % rows.length]}\n// @ts-expect-error\nexport const wrong: Row[] = others`
    write(`${i}.ts`, `${type}\nexport const rows: Row[] = ${rows[i]}\n${others}\n`)
    return `${i}.ts`
  })
  const compilerOptions = { strict: true, noEmit: true, target: 'es2022', lib: ['es2022'], types: [] }
  write('tsconfig.json', JSON.stringify({ compilerOptions, files }))
  const { stdout, status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', path('.')], {
    encoding: 'utf8',
  })
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 })
})
