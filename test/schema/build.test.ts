import { describe, expect, test } from 'vitest'
import { describeType } from '../../src/common/data-type.ts'
import { DEFAULT_LIMITS } from '../../src/common/limits.ts'
import { buildSchema, fieldsOf, leafTypesOf, nodeAt } from '../../src/schema/build.ts'
import { annotated, build, group, leaf, listOf, mapOf } from './support/elements.ts'

/** Each node's kind, `?` if it is optional, then its definition and repetition level. */
function outline({ type, required, definitionLevel, repetitionLevel, itemDefinitionLevel, children }) {
  expect(itemDefinitionLevel).toBe(['list', 'map'].includes(type.kind) ? definitionLevel + 1 : undefined)
  const below = children.length > 0 ? `<${children.map(outline).join(' ')}>` : ''
  return `${type.kind}${required ? '' : '?'}@${definitionLevel},${repetitionLevel}${below}`
}

const list = (...children) => annotated('LIST', 'a?', ...children)
const x = leaf('x?')

test.each([
  ['three levels', listOf('a?', x), 'list?@1,0<int32?@3,1>'],
  ['three levels under other names', list(group('bag*', leaf('array_element!'))), 'list?@1,0<int32@2,1>'],
  ['a repeated primitive', list(leaf('array*')), 'list?@1,0<int32@2,1>'],
  ['a repeated group of two', list(group('e*', x, leaf('y!'))), 'list?@1,0<struct@2,1<int32?@3,1 int32@2,1>>'],
  ['a group named array', list(group('array*', x)), 'list?@1,0<struct@2,1<int32?@3,1>>'],
  ['a group named a_tuple', list(group('a_tuple*', x)), 'list?@1,0<struct@2,1<int32?@3,1>>'],
  ["another list's tuple", list(group('b_tuple*', x)), 'list?@1,0<int32?@3,1>'],
  ['two-level lists nested', list(annotated('LIST', 'array*', leaf('array*'))), 'list?@1,0<list@2,1<int32@3,2>>'],
  ['a repeated only child', list(group('e*', leaf('x*'))), 'list?@1,0<struct@2,1<list@2,1<int32@3,2>>>'],
  ['a bare repeated field', leaf('a*'), 'list@0,0<int32@1,1>'],
  ['a bare repeated group', group('a*', x), 'list@0,0<struct@1,1<int32?@2,1>>'],
  ['LIST on a group that is none', list(x), 'struct?@1,0<int32?@2,0>'],
  ['a map', mapOf('a?', leaf('k!'), x), 'map?@1,0<int32@2,1 int32?@3,1>'],
  [
    'MAP_KEY_VALUE for MAP',
    annotated('MAP_KEY_VALUE', 'a!', group('map*', leaf('k!'), x)),
    'map@0,0<int32@1,1 int32?@2,1>',
  ],
  [
    'MAP_KEY_VALUE within MAP',
    annotated('MAP', 'a!', annotated('MAP_KEY_VALUE', 'map*', leaf('k!'), x)),
    'map@0,0<int32@1,1 int32?@2,1>',
  ],
  ['optional keys', mapOf('a!', leaf('k?'), x), 'map@0,0<int32?@2,1 int32?@2,1>'],
  ['a map without values', mapOf('a!', leaf('k!')), 'map@0,0<int32@1,1>'],
  ['FILE', annotated('FILE', 'a?', leaf('size?', 'INT64')), 'struct?@1,0<int64?@2,0>'],
  ['VARIANT without metadata', annotated('VARIANT', 'a?', x), 'struct?@1,0<int32?@2,0>'],
])('shape: %s', (_, field, expected) => expect(outline(build([field]).children[0])).toBe(expected))

test('map keys are never null, and missing values always are', () => {
  const [{ type }] = fieldsOf(build([mapOf('a!', leaf('k?'))]))
  expect(type).toMatchObject({ key: { nullable: false }, value: { type: { kind: 'null' }, nullable: true } })
})

test('a leaf has its logical and its stored path', () => {
  const root = build([x, group('s?', listOf('l?', mapOf('m?', leaf('k!'), leaf('v?'))))])
  expect(nodeAt(root, ['s', 'l', 'item', 'value'])).toMatchObject({
    path: ['s', 'l', 'm', 'v'],
    leaf: { index: 2, path: ['s', 'l', 'list', 'm', 'key_value', 'v'], slotDefinitionLevel: 5 },
  })
  expect(nodeAt(root, ['s', 'l', 'm'])).toBeUndefined()
})

describe('leaf types', () => {
  const FIXED = 'FIXED_LEN_BYTE_ARRAY'
  const logical = (kind, more, typeLength) => ({ logicalType: { kind, ...more }, typeLength })
  const only = (physicalType, more, options) => build([leaf('a?', physicalType, more)], options).children[0]

  test.each([
    ['INT32', { convertedType: 'UINT_16' }, 'uint16'],
    ['INT64', logical('INTEGER', { bitWidth: 64, signed: false }), 'uint64'],
    ['INT32', { convertedType: 'TIME_MILLIS' }, 'time(ms, UTC)'],
    ['INT64', { convertedType: 'TIMESTAMP_MICROS' }, 'timestamp(us, UTC)'],
    [
      'INT64',
      { convertedType: 'TIMESTAMP_MILLIS', ...logical('TIMESTAMP', { unit: 'ms', utc: false }) },
      'timestamp(ms)',
    ],
    ['INT96', {}, 'timestamp(us)'],
    ['INT32', { convertedType: 'DECIMAL', precision: 5 }, 'decimal(5, 0)'],
    [FIXED, logical('DECIMAL', { precision: 76, scale: 3 }, 32), 'decimal(76, 3)'],
    ['BYTE_ARRAY', { convertedType: 'ENUM' }, 'string'],
    ['BYTE_ARRAY', logical('JSON'), 'string'],
    ['BYTE_ARRAY', logical('BSON'), 'binary'],
    ['BYTE_ARRAY', logical('GEOGRAPHY'), 'geography'],
    [FIXED, logical('UUID', {}, 16), 'uuid'],
    [FIXED, logical('FLOAT16', {}, 2), 'float16'],
    [FIXED, { convertedType: 'INTERVAL', ...logical('UNKNOWN', {}, 12) }, 'interval'],
    ['INT32', logical('UNKNOWN'), 'null'],
  ])('%s %j is %s', (physicalType, more, expected) => {
    const { type, leaf } = only(physicalType, more)
    expect([describeType(type), leaf.annotationIgnored]).toEqual([expected, undefined])
  })

  test.each([
    ['BYTE_ARRAY', logical('UNKNOWN(901)'), 'binary'],
    ['INT32', { convertedType: 'UTF8' }, 'int32'],
    ['INT64', logical('DATE'), 'int64'],
    ['INT32', logical('TIME', { unit: 'us' }), 'int32'],
    ['INT32', logical('INTEGER', { bitWidth: 7, signed: true }), 'int32'],
    ['INT32', logical('DECIMAL', { precision: 2, scale: 3 }), 'int32'],
    ['DOUBLE', logical('DECIMAL', { precision: 5, scale: 1 }), 'float64'],
    [FIXED, logical('UUID', {}, 15), 'fixedBinary(15)'],
  ])('%s %j reads as stored', (physicalType, more, expected) => {
    const { type, leaf } = only(physicalType, more, { binaryAsString: true })
    expect([describeType(type), leaf.annotationIgnored, leaf.unsupported]).toEqual([expected, true, undefined])
  })

  test.each([
    [leaf('a?', 'BYTE_ARRAY', logical('DECIMAL', { precision: 77, scale: 0 })), /precision 77/],
    [leaf('a?', 'INT64', logical('TIMESTAMP')), /unit/],
    [leaf('a?', 'UNKNOWN(8)'), /UNKNOWN\(8\)/],
    [leaf('a?', FIXED), /length/],
    [mapOf('a?', leaf('k!'), leaf('v*')), /MAP/],
  ])('an unreadable column blocks only itself: %#', (field, reason) => {
    const leaves = leafTypesOf(build([field, x]))
    expect(leaves[0].leaf.unsupported).toMatch(reason)
    expect(leaves.at(-1).leaf.unsupported).toBeUndefined()
  })

  test('options', () => {
    expect(only('INT96', {}, { int96Unit: 'ns' }).type.unit).toBe('ns')
    expect(only('BYTE_ARRAY', logical('GEOMETRY', { crs: 'EPSG:3857' })).type.crs).toBe('EPSG:3857')
    const variant = annotated('VARIANT', 'v?', leaf('metadata!', 'BYTE_ARRAY'), leaf('value!', 'BYTE_ARRAY'))
    const root = build([leaf('a?', 'BYTE_ARRAY'), variant], { binaryAsString: true })
    expect(outline(root)).toBe('struct@0,0<string?@1,0 variant?@1,0<binary@1,0 binary@1,0>>')
  })
})

test('groups without columns are left out', () => {
  const root = build([group('empty?'), group('s?', group('e!'), x), listOf('l?', group('e?'))])
  expect(describeType(root.type)).toBe('struct<s: struct<x: int32>>')
  expect(fieldsOf(build([]))).toEqual([])
})

test('repeated names get suffixes that no sibling has', () => {
  const root = build(['a?', 'a?', 'a_1?', 'a?'].map(name => leaf(name)))
  expect(root.children.map(({ name, leaf }) => `${name}=${leaf.path}`)).toEqual(['a=a', 'a_2=a', 'a_1=a_1', 'a_3=a'])
})

test.each([
  ['no elements', []],
  ['too few children', group('root!', x, x).slice(0, 2)],
  ['fields outside the root', [...group('root!', x), ...x]],
  ['an unknown repetition', group('root!', leaf('x?', 'INT32', { repetition: 'UNKNOWN(7)' }))],
])('refuses %s', (_, elements) => {
  expect(() => buildSchema(elements, { limits: DEFAULT_LIMITS })).toThrow(expect.objectContaining({ code: 'CORRUPT' }))
})

test('a field without a repetition is required', () => {
  const [node] = build([leaf('x?', 'INT32', { repetition: undefined })]).children
  expect(node).toMatchObject({ required: true, definitionLevel: 0, repetitionLevel: 0 })
})

test('a repeated field outside any LIST has its name once in a path', () => {
  const leaves = leafTypesOf(build([leaf('tag*'), group('link*', leaf('url*'))]))
  expect(leaves.map(({ path }) => path)).toEqual([['tag'], ['link', 'url']])
})

test('depth and width are limited', () => {
  const nested = depth => (depth === 1 ? x : group('g?', nested(depth - 1)))
  expect(leafTypesOf(build([nested(120)]))[0].definitionLevel).toBe(120)
  expect(() => build([nested(121)])).toThrow(/limits.schemaDepth/)
  expect(() => build([x, x, x], { limits: { ...DEFAULT_LIMITS, schemaFields: 2 } })).toThrow(/limits.schemaFields/)
})
