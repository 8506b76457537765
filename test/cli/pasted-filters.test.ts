import { describe, expect, test } from 'vitest'
import { withFilterHint } from '../../src/cli/failure.ts'
import { open } from '../../src/index.ts'
import { failureOf } from '../../src/viewer/backend/failure.ts'
import { orders, workspace } from './support.ts'

const { bytes } = orders(30)
const { run, write } = workspace()
write('o.parquet', bytes)
const count = async where => (await open(bytes)).scan({ where }).count()

describe('a typed or pasted filter', () => {
  test.each([
    ['id\u00a0<\u202f3', 3],
    ['\ufeffid < 3\r\n', 3],
    ['id == 3', 1],
    ["shop.name = 'it’s; a && b'", 0],
  ])('%j works', async (where, expected) => expect(await count(where)).toBe(expected))

  test.each([
    ['shop.name = ‘shop 1’', 'Curly quotes'],
    ["shop.name = 'shop 1’", 'Curly quotes'],
    ['“id” > 3', 'Curly quotes'],
    ['WHERE id > 3', 'without WHERE'],
    [' where "id" > 3', 'without WHERE'],
    ['WHERE (id > 3)', 'without WHERE'],
    ['WHERE NOT id > 3', 'without WHERE'],
    ['WHERE NOT (id > 3)', 'without WHERE'],
    ['SELECT * FROM o WHERE id > 3', 'that would follow WHERE'],
    ['id > 3 ORDER BY id', 'without ORDER BY'],
    ['id > 3 limit 5', 'LIMIT'],
    ['id > 3; ', 'semicolon'],
    ['id > 3 && id < 9', 'Write AND'],
    ['(id > 3) | (id < 9)', 'Write OR'],
    ['id > 3 || id < 9', 'Write OR'],
    ['!(id > 3)', 'Write NOT'],
    ['id === 3', 'in place of ==='],
    ['id !== 3', 'in place of ==='],
    ['id => 3', 'in place of =>'],
    ["'id > 3'", 'around the whole filter'],
    ['"id > 3"', 'around the whole filter'],
    ['id ≥ 3', 'Write <=, >= or !='],
    ['id > −3', 'minus sign'],
    ['`id` > 3', 'backticks'],
    ['id IN [1, 2]', 'round brackets'],
    ['id > 2024-01-31', 'A date takes single quotes'],
    ['id > 1,000', 'without commas'],
    ['id\u200b > 3', 'invisible character U+200B'],
    ['shop.name = "shop 1"', 'strings take single quotes'],
    ['shop.name IN ("a", "b")', 'strings take single quotes'],
    ['shop.name LIKE "shop%"', 'pattern takes single quotes'],
    ["shop.name 'it’s'", 'Expected a comparison'],
    ['where > > 3', 'Expected a value'],
  ])('%j is refused with its cause', async (where, cause) => {
    const error = await count(where).catch(error => error)
    expect(withFilterHint(error, where).reason).toContain(cause)
    expect(failureOf(error, where).message).toContain(cause)
  })

  test('has its cause and its place on the command line', async () => {
    const { code, stderr } = await run(['count', 'o.parquet', '--where', 'id > 3 && id < 9'])
    expect([code, stderr]).toEqual([
      2,
      'intarsia: Syntax error in the filter at position 7. Write AND in place of & or &&: id > 3 <here>&& id < 9\n',
    ])
  })
})
