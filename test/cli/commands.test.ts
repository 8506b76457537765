import { once } from 'node:events'
import { mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'
import { serveFiles } from '../io/support/file-server.ts'
import { HOSTILE, hostileFile, orders, parseLines, RAW_CONTROL, workspace } from './support.ts'

const { path, start, run, output, write } = workspace()
const { rows, bytes } = orders(30, { rowGroupRows: 10 })
write('o.parquet', bytes)
write('text.txt', 'This is not Parquet at all.')
const json = async (args, options) => JSON.parse(await output(args, options))

describe.concurrent('rows', () => {
  test('head prints ten, as NDJSON in a pipe', async () => {
    expect(parseLines(await output('head o.parquet'))).toEqual(rows.slice(0, 10))
  })

  test('a query means the same to cat, count and explain', async () => {
    const query = 'o.parquet -c id,shop."a,b" --where id>=21 --offset 2 --limit 2'
    expect(await output(`cat ${query} -f csv --engine row`)).toBe('id,shop\n23,"{""a,b"":23}"\n24,"{""a,b"":null}"\n')
    expect(await output(`count ${query} --no-pruning`)).toBe('2\n')
    expect(await json(`explain ${query} --json`)).toMatchObject({ pruned: { statistics: { rowGroups: 2 } }, limit: 2 })
  })

  test('a closed pipe ends the command quietly', async () => {
    const { child, ended } = start(['cat', ...Array(500).fill('o.parquet')])
    await once(child.stdout, 'data')
    child.stdout.destroy()
    expect(await ended).toMatchObject({ code: 0, stderr: '' })
  })
})

describe.concurrent('reports', () => {
  test('schema is a tree', async () => {
    expect((await output('schema o.parquet --levels -c id,tags')).split('\n')).toEqual([
      'column      type              definition  repetition  stored as',
      'id          int32   not null           0           0  INT32',
      'tags        list                       1           0',
      '└─ element  string                     3           1  BYTE_ARRAY',
      '',
    ])
  })

  test('meta gives statistics for the file and for each row group', async () => {
    const [file] = (await json('meta o.parquet --json')).files
    expect(file).toMatchObject({
      numRows: 30,
      bytes: bytes.length,
      createdBy: 'parquet-mr version 1.15.0 (build intarsia-test)',
    })
    expect(file.columns[2]).toMatchObject({ path: ['shop', 'a,b'], min: 1, max: 29, nullCount: 8 })
    expect(file.rowGroups[1].columns[0]).toMatchObject({ min: 10, max: 19, codecs: ['UNCOMPRESSED'] })
  })

  test('meta names leaves as --columns takes them', async () => {
    const names = (await json('meta o.parquet --json')).files[0].columns.map(column => column.name)
    expect(names).toEqual(['id', 'shop.name', 'shop."a,b"', 'tags'])
    expect(await output('meta o.parquet')).toMatch(/^shop\."a,b" .*\ntags /m)
    expect(parseLines(await output(`cat o.parquet -c ${names}`))).toEqual(rows)
  })

  test('bench reads the same rows with both engines', async () => {
    const { vectorized, row, speedup } = await json('bench o.parquet --runs 2 --limit 7 --json')
    expect([vectorized.rows, row.rows, row.runs]).toEqual([7, 7, 2])
    expect(speedup).toBe(row.milliseconds / vectorized.milliseconds)
  })

  write('hostile.parquet', hostileFile())
  test.each(['schema', 'schema --json', 'meta', 'explain', 'cat -f table', 'cat -c missing'])(
    '%s escapes control characters',
    async args => {
      const { stdout, stderr } = await run(`${args} hostile.parquet`)
      expect(stdout + stderr).toMatch(/a\\(u00|x)1b\[2J/)
      expect(stdout + stderr).not.toMatch(RAW_CONTROL)
      if (args.endsWith('json')) expect(JSON.parse(stdout).fields[0].name).toBe(HOSTILE)
    },
  )
})

describe.concurrent('sources', () => {
  test('a pipe on standard input leaves no temporary file', async () => {
    mkdirSync(path('spool'))
    expect(await output('count', { input: bytes, env: { TMPDIR: path('spool') } })).toBe('30\n')
    expect(readdirSync(path('spool'))).toEqual([])
  })

  test('a file on standard input, beside a glob, on workers', async () => {
    const text = await output('cat - o.parq* --workers 2', { stdin: openSync(path('o.parquet'), 'r') })
    expect(parseLines(text)).toEqual([...rows, ...rows])
  })

  test('a partitioned folder', async () => {
    mkdirSync(path('table/year=2024'), { recursive: true })
    write('table/year=2024/part.parquet', bytes)
    expect(await output('head table -n 1 -c id,year -f csv')).toBe('id,year\n0,2024\n')
  })

  test('a URL, with a header, and without its query string in errors', async () => {
    const server = await serveFiles({ 'o.parquet': bytes })
    try {
      expect(await output(['count', server.url('o.parquet'), '-H', 'X-Token: abc'])).toBe('30\n')
      expect(server.requests[0].headers['x-token']).toBe('abc')
      const { code, stderr } = await run(['count', server.url('gone.parquet?signature=secret')])
      expect([code, stderr.includes('404'), stderr.includes('secret')]).toEqual([1, true, false])
    } finally {
      await server.close()
    }
  })

  test('keys come from a file or the environment, and are never printed', async () => {
    const file = fileURLToPath(new URL('../../fixtures/encrypted/gcm-128.parquet.encrypted', import.meta.url))
    const key = '0102030405060708090a0b0c0d0e0f10'
    write('keys.json', JSON.stringify({ footerKey: `base64:${Buffer.from(key, 'hex').toString('base64')}` }))
    expect(await output(['verify', file, '--keys', 'keys.json'])).toContain('ok (60 rows')
    write('marked.json', `\ufeff{"footerKey": "${key}"}\r\n`)
    expect(await output(['count', file, '--keys', 'marked.json'])).toBe('60\n')
    expect(await output(['count', file], { env: { INTARSIA_FOOTER_KEY: key } })).toBe('60\n')
    const { code, stderr } = await run(['count', file], { env: { INTARSIA_KEYS: `{"footerKey": x${key}}` } })
    expect([code, stderr.includes('not valid JSON'), stderr.includes('0102')]).toEqual([2, true, false])
  })
})

describe.concurrent('manners', () => {
  test.each([
    ['haed o.parquet', 2, 'Did you mean "head"?'],
    ['cat o.parquet --limt 1', 2, 'Did you mean --limit?'],
    ['cat o.parquet --limit -1', 2, '--limit takes a whole number'],
    ['cat o.parquet --format xml', 2, 'one of table, ndjson, json, csv'],
    ['cat o.parquet --where id>>3', 2, 'id><here>>3'],
    ['cat', 2, 'No input'],
    ['cat gone.parquet', 1, 'gone.parquet'],
    ['cat text.txt', 1, 'text.txt'],
    ['cat o.parquet --max footerBytes=9', 1, '--max footerBytes=N'],
  ])('%s exits with %i and one line', async (args, expected, message) => {
    const { code, stdout, stderr } = await run(args)
    expect({ code, stdout }).toEqual({ code: expected, stdout: '' })
    expect(stderr).toMatch(/^intarsia: .*\n$/)
    expect(stderr).toContain(message)
  })

  test('--version and --help', async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
    expect(await output('--version')).toBe(`${version}\n`)
    expect(await output('--help')).toMatch(/^ {2}verify +Decode/m)
    expect(await output('convert --help')).toMatch(/^Examples\n {2}intarsia convert /m)
  })
})
