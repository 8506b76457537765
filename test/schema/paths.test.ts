import { describe, expect, test } from 'vitest'
import { describeType } from '../../src/common/data-type.ts'
import { splitPath } from '../../src/common/split-path.ts'
import { fieldsOf, leafTypesOf } from '../../src/schema/build.ts'
import { formatPath } from '../../src/schema/format-path.ts'
import { projectFields, projectType } from '../../src/schema/project.ts'
import { resolvePath } from '../../src/schema/resolve.ts'
import { build, group, leaf, listOf, mapOf } from './support/elements.ts'

const root = build([
  leaf('id!'),
  leaf('shop.city?'),
  group('shop?', leaf('city?'), leaf('a"b?')),
  listOf('items?', group('element?', leaf('price?'), leaf('item?'))),
  mapOf('attrs?', leaf('k!'), group('v?', leaf('x?'), leaf('y?'))),
  mapOf('tags?', leaf('k!'), leaf('v?')),
])
const schema = fieldsOf(root)
const badQuery = message => expect.objectContaining({ code: 'BAD_QUERY', message: expect.stringMatching(message) })

describe('paths', () => {
  test('quotes', () => {
    expect(splitPath('a."b.c"."d""e".""')).toEqual(['a', 'b.c', 'd"e', ''])
    expect(() => splitPath('a."b')).toThrow(badQuery(/not closed/))
    expect(() => splitPath('"a"b')).toThrow(badQuery(/dot/))
  })

  test.each([
    ['shop.city', ['shop.city'], '"shop.city"'],
    [['shop', 'a"b'], ['shop', 'a"b'], 'shop."a""b"'],
    ['items', ['items'], 'items'],
    ['items.item', ['items', 'item', 'item'], 'items.item'],
    ['attrs.y', ['attrs', 'value', 'y'], 'attrs.y'],
  ])('%j resolves and prints', (path, steps, text) => {
    expect(resolvePath(schema, path)).toEqual(steps)
    expect(formatPath(schema, steps)).toBe(text)
  })

  test("a map's own leaves print apart", () => {
    expect(['key', 'value'].map(step => formatPath(schema, ['tags', step]))).toEqual(['tags.key', 'tags.value'])
  })

  test('a suggested name that needs quotes has one pair', () => {
    const fields = [{ name: 'order-id', type: { kind: 'int32' }, nullable: true }] as const
    expect(() => resolvePath(fields, 'order_id')).toThrow(badQuery(/Did you mean "order-id"\?/))
  })

  test.each([
    ['ID', /Did you mean "id"/],
    ['items.pirce', /"items.pirce".*Did you mean "items.price"/],
    ['nothing_like_it', /The columns are: id, /],
    ['id.x', /id is int32, which has no fields/],
    ['__proto__', /Unknown column/],
    [[], /must be a string/],
    [7, /must be a string/],
  ])('%j is refused with advice', (path, message) => expect(() => resolvePath(schema, path)).toThrow(badQuery(message)))

  test('names are found in a wide schema', () => {
    const wide = fieldsOf(build(Array.from({ length: 100 }, (_, i) => leaf(`c${i}?`))))
    expect(resolvePath(wide, 'c99')).toEqual(['c99'])
    expect(() => resolvePath(wide, 'C42')).toThrow(badQuery(/"c42"/))
  })
})

describe('projection', () => {
  const select = (...paths) => ({ kind: 'struct', fields: projectFields(schema, paths) })
  const indexes = node => leafTypesOf(node).map(({ leaf }) => leaf.index)

  test('follows first mention and keeps map keys', () => {
    const wanted = select(['attrs', 'value', 'y'], ['items', 'item', 'price'], ['id'], ['attrs', 'value', 'x'])
    const text = 'struct<attrs: map<int32, struct<y: int32, x: int32>>, items: list<struct<price: int32>>, id: int32>'
    expect(describeType(wanted)).toBe(text)
    expect(projectType(root, wanted).type).toEqual(wanted)
    expect(indexes(projectType(root, wanted))).toEqual([6, 8, 7, 4, 0])
  })

  test('shares whole subtrees', () => {
    const wanted = select(['shop', 'city'], ['shop'])
    expect(wanted.fields[0]).toBe(schema[2])
    expect(projectType(root, structuredClone(wanted)).children[0]).toBe(root.children[2])
  })

  test('keys alone keep one leaf of the values', () => {
    expect(indexes(projectType(root, select(['attrs', 'key'])))).toEqual([6, 7])
  })

  test('a struct with no wanted field keeps its cheapest leaf, and the root keeps none', () => {
    const wanted = { kind: 'struct', fields: [{ name: 'absent', type: { kind: 'int32' }, nullable: true }] }
    expect(indexes(projectType(root.children[2], wanted, ({ leaf }) => -leaf.index))).toEqual([3])
    expect(indexes(projectType(root, wanted))).toEqual([])
  })
})
