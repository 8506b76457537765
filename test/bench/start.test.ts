import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parquetWriteFile } from 'hyparquet-writer'
import { afterAll, expect, test } from 'vitest'

const folder = mkdtempSync(join(tmpdir(), 'intarsia-start-'))
afterAll(() => rmSync(folder, { recursive: true }))

const start = (...args) =>
  spawnSync(process.execPath, ['examples/start.mjs', ...args], {
    encoding: 'utf8',
    env: { ...process.env, INIT_CWD: folder },
  })

test('npm start shows the sample: its schema, rows and times', () => {
  const { status, stdout } = start()
  expect(status).toBe(0)
  expect(stdout).toMatch(
    /items: list\n +element: struct\n +wood: string.*id: 3n.*first read.* ms\n.*warm.* ms\n.*row-based.* ms/s,
  )
})

test('names and values from a file cannot drive the terminal', () => {
  const columnData = [{ name: 'a\u001b[2J\nb', data: ['\u001b]0;title\u0007\u009b\u202e'], type: 'STRING' }]
  parquetWriteFile({ filename: join(folder, 'escapes.parquet'), columnData })
  const { status, stdout } = start('escapes.parquet')
  expect(status).toBe(0)
  expect(stdout).toContain('a\\u{1b}[2J\\u{a}b: string')
  expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u)
})

test('a file that is not Parquet gets one line and a failing exit code', () => {
  writeFileSync(join(folder, 'table.csv'), 'id,name\n1,walnut\n2,maple\n')
  const { status, stderr } = start('table.csv')
  expect(status).toBe(1)
  expect(stderr).toMatch(/^.*table\.csv.*\n$/)
})
