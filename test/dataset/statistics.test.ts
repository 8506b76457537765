import { describe, expect, test } from 'vitest'
import { chunkStatistics, isFullyDictionaryEncoded, pageStatistics } from '../../src/dataset/statistics/trust.ts'
import { leafTypesOf } from '../../src/schema/build.ts'
import { build, leaf, listOf } from '../schema/support/elements.ts'

const FIXED = 'FIXED_LEN_BYTE_ARRAY'
const bytesOf = Class => value => new Uint8Array(Class.of(value).buffer)
const [int32, int64, float64, half] = [Int32Array, BigInt64Array, Float64Array, Uint16Array].map(bytesOf)
const text = value => new TextEncoder().encode(value)
const int96 = (day, nanoseconds) => Uint8Array.of(...int64(nanoseconds), ...int32(2_440_588 + day))
const column = (field, options) => leafTypesOf(build([field], options))[0]
const typed = (physicalType, convertedType, more) => column(leaf('a?', physicalType, { convertedType, ...more }))
const footerOf = (createdBy = 'parquet-mr version 1.15.0', order = 'TYPE_ORDER') => ({
  createdBy,
  columnOrders: order ? [order] : undefined,
})
const judge = (node, statistics, footer = footerOf(), chunk = {}) =>
  chunkStatistics(footer, node, { numValues: 10, statistics, ...chunk }, 10)
const bounds = (...args) => {
  const { min, max } = judge(...args)
  return min === undefined ? undefined : [min, max]
}

const [INT, UINT, STRING, DOUBLE] = [
  typed('INT32'),
  typed('INT32', 'UINT_32'),
  typed('BYTE_ARRAY', 'UTF8'),
  typed('DOUBLE'),
]
const DECIMAL = typed(FIXED, 'DECIMAL', { precision: 4, typeLength: 2 })
const VARIABLE_DECIMAL = typed('BYTE_ARRAY', 'DECIMAL', { precision: 9 })
const oneToTwo = { min: int32(1), max: int32(2) }
const aToB = { min: text('a'), max: text('b') }
const decimals = { min: Uint8Array.of(0, 1), max: Uint8Array.of(0, 2) }
const floats = { min: float64(1), max: float64(2) }

describe('bounds', () => {
  test.each([
    ['boolean', typed('BOOLEAN'), [0], [1], [0, 1]],
    ['unsigned', UINT, int32(1), int32(-1), [1, 2 ** 32 - 1]],
    ['unsigned 64-bit', typed('INT64', 'UINT_64'), int64(1n), int64(-1n), [1n, 2n ** 64n - 1n]],
    ['millisecond time', typed('INT32', 'TIME_MILLIS'), int32(1), int32(2), [1, 2]],
    ['integer decimal', typed('INT32', 'DECIMAL', { precision: 5 }), int32(-1), int32(2), [-1n, 2n]],
    ['decimals of unequal length', VARIABLE_DECIMAL, [0x80], [1, 0], [-128n, 256n]],
    [
      'float16',
      typed(FIXED, undefined, { typeLength: 2, logicalType: { kind: 'FLOAT16' } }),
      half(0xc000),
      half(0x3e00),
      [-2, 1.5],
    ],
    ['empty string', STRING, [], [0xc3], [text(''), Uint8Array.of(0xc3)]],
  ])('%s', (_, node, min, max, expected) => {
    expect(bounds(node, { min: Uint8Array.from(min), max: Uint8Array.from(max) })).toEqual(expected)
  })

  test.each([
    ['inverted', INT, { min: int32(2), max: int32(1) }],
    ['of the wrong length', INT, { min: int32(1), max: int64(2n) }],
    ['outside a narrow type', typed('INT32', 'INT_8'), { min: int32(0), max: int32(200) }],
    ['NaN', DOUBLE, { min: float64(1), max: float64(Number.NaN) }],
    ['under an unknown annotation', typed('INT32', 'UNKNOWN(40)'), oneToTwo],
    ['under an unknown order', INT, oneToTwo, footerOf(undefined, 'UNKNOWN(9)')],
    ['under the order of another type', INT, oneToTwo, footerOf(undefined, 'IEEE_754_TOTAL_ORDER')],
    ['of text without an order', STRING, aToB, footerOf(undefined, null)],
    ['of intervals', typed(FIXED, 'INTERVAL', { typeLength: 12 }), { min: int96(0, 0n), max: int96(0, 0n) }],
    ['of INT96 in the default order', typed('INT96'), { min: int96(0, 0n), max: int96(1, 0n) }],
    ['deprecated, of text', STRING, { legacyMin: aToB.min, legacyMax: aToB.max }],
    ['deprecated, of byte decimals', DECIMAL, { legacyMin: decimals.min, legacyMax: decimals.max }],
    ['deprecated, from an unknown writer', STRING, { legacyMin: aToB.min, legacyMax: aToB.min }, footerOf('')],
    ['equal, from parquet-mr 1.7', STRING, { min: aToB.min, max: aToB.min }, footerOf('parquet-mr version 1.7.0')],
    ['unsigned, from parquet-mr 1.9', UINT, oneToTwo, footerOf('parquet-mr version 1.9.0')],
    ['of decimals from parquet-cpp', DECIMAL, decimals, footerOf('parquet-cpp version 1.5.1')],
    ['of variable decimals from parquet-rs', VARIABLE_DECIMAL, decimals, footerOf('parquet-rs version 56.0.0')],
    ['of decimals from Polars', DECIMAL, decimals, footerOf('Polars')],
    ['unsigned, from Polars', UINT, oneToTwo, footerOf('Polars')],
    ['of floats from Polars', DOUBLE, floats, footerOf('Polars')],
  ])('are dropped when %s', (_, node, statistics, footer) => expect(bounds(node, statistics, footer)).toBeUndefined())

  test.each([
    ['deprecated and signed', INT, { legacyMin: int32(1), legacyMax: int32(2) }, footerOf('', null), [1, 2]],
    [
      'deprecated and equal',
      UINT,
      { legacyMin: int32(-1), legacyMax: int32(-1) },
      footerOf(),
      [2 ** 32 - 1, 2 ** 32 - 1],
    ],
    ['signed, without an order', INT, oneToTwo, footerOf(undefined, null), [1, 2]],
    ['in IEEE total order', DOUBLE, floats, footerOf(undefined, 'IEEE_754_TOTAL_ORDER'), [1, 2]],
    ['from Polars, with no NaN', DOUBLE, { ...floats, nanCount: 0 }, footerOf('Polars'), [1, 2]],
    ['of fixed decimals from parquet-rs', DECIMAL, decimals, footerOf('parquet-rs version 56.0.0'), [1n, 2n]],
    [
      'in INT96 order',
      typed('INT96'),
      { min: int96(-1, 1999n), max: int96(1, 0n) },
      footerOf(undefined, 'INT96_TIMESTAMP_ORDER'),
      [-86_399_999_999n, 86_400_000_000n],
    ],
  ])('are kept when %s', (_, node, statistics, footer, expected) =>
    expect(bounds(node, statistics, footer)).toEqual(expected),
  )

  test('are exact only when both say so', () => {
    expect(judge(INT, { ...oneToTwo, minExact: true }).exact).toBeUndefined()
    expect(judge(INT, { ...oneToTwo, minExact: true, maxExact: true }).exact).toBe(true)
  })
})

describe('counts', () => {
  const ITEM = column(listOf('a?', leaf('x?')))

  test.each([
    ['parquet-mr version 1.15.0', [0, 4, 10]],
    ['Polars', [0, undefined, undefined]],
    ['parquet-cpp-arrow version 4.0.0', [undefined, undefined, 10]],
  ])('nulls from %s', (writer, expected) => {
    expect([0, 4, 10].map(nullCount => judge(INT, { nullCount }, footerOf(writer)).nullCount)).toEqual(expected)
  })

  test('absent is unknown, unless the column is required', () => {
    expect(judge(DOUBLE, floats)).toEqual({ min: 1, max: 2, valueCount: 10 })
    expect(judge(column(leaf('a!')), undefined)).toEqual({ valueCount: 10, nullCount: 0 })
  })

  test('NaN bounds leave the count of an all-NaN chunk', () => {
    const statistics = { min: float64(Number.NaN), max: float64(Number.NaN), nullCount: 1, nanCount: 9 }
    expect(judge(DOUBLE, statistics, footerOf(undefined, 'IEEE_754_TOTAL_ORDER'))).toEqual({
      valueCount: 10,
      nullCount: 1,
      nanCount: 9,
    })
  })

  test('under a list only a histogram counts', () => {
    expect(judge(ITEM, { ...oneToTwo, nullCount: 6 })).toEqual({ min: 1, max: 2 })
    const sizeStatistics = { definitionLevelHistogram: [1, 2, 3, 4] }
    expect(judge(ITEM, { nullCount: 6 }, footerOf(), { sizeStatistics })).toEqual({ valueCount: 7, nullCount: 3 })
  })

  test.each([
    ['more nulls than values', INT, { nullCount: 11 }],
    ['bounds on nothing but nulls', INT, { ...oneToTwo, nullCount: 10 }],
    ['bounds on nothing but NaN', DOUBLE, { ...floats, nanCount: 10 }],
    ['nulls in a required column', column(leaf('a!')), { ...oneToTwo, nullCount: 1 }],
    ['another number of values than rows', INT, oneToTwo, { numValues: 9 }],
    ['a histogram that disagrees', INT, { nullCount: 0 }, { sizeStatistics: { definitionLevelHistogram: [1, 9] } }],
  ])('%s discredit everything', (_, node, statistics, chunk) =>
    expect(judge(node, statistics, footerOf(), chunk)).toEqual({}),
  )
})

describe('pages', () => {
  const pages = (changes, node = INT, footer = footerOf(), statistics = undefined) => {
    const index = {
      nullPages: [false, true],
      minValues: [int32(1), text('')],
      maxValues: [int32(2), text('')],
      nullCounts: [1, 4],
      ...changes,
    }
    return pageStatistics(footer, node, { numValues: 10, statistics }, index, [6, 4])
  }

  test('bounds and null pages', () => {
    expect(pages({})).toEqual([
      { min: 1, max: 2, valueCount: 6, nullCount: 1 },
      { valueCount: 4, nullCount: 4 },
    ])
    const backedByChunk = pages({ nullCounts: undefined }, INT, footerOf(), { nullCount: 5 })
    expect(backedByChunk.map(page => page.nullCount)).toEqual([undefined, 4])
    expect(pages({ nullCounts: undefined })).toBeUndefined()
  })

  test('a float page without bounds may be all NaN', () => {
    expect(pages({ nullCounts: undefined }, DOUBLE)[1]).toEqual({ valueCount: 4 })
    expect(pages({}, DOUBLE, footerOf('Polars'))[1]).toEqual({ valueCount: 4 })
  })

  test('histograms give the slots under a list', () => {
    const found = pages({ definitionLevelHistograms: [1, 0, 1, 4, 2, 1, 1, 0] }, column(listOf('a?', leaf('x?'))))
    expect(found).toEqual([
      { min: 1, max: 2, valueCount: 5, nullCount: 1 },
      { valueCount: 1, nullCount: 1 },
    ])
  })

  test.each([
    ['lists of different lengths', () => pages({ nullCounts: [1] })],
    ['a null page without nulls', () => pages({ nullCounts: [1, 0] })],
    ['a null page with a negative count', () => pages({ nullCounts: [-1, -1] })],
    ['a null page with values', () => pages({ nullCounts: [1, 3] })],
    ['a null page in a required column', () => pages({ nullCounts: undefined }, column(leaf('a!')))],
    ['a page of nulls with bounds', () => pages({ nullCounts: [6, 4] })],
    ["counts that do not add up to the chunk's", () => pages({}, INT, footerOf(), { nullCount: 2 })],
  ])('an index with %s is dropped', (_, run) => expect(run()).toBeUndefined())
})

test.each([
  [['PLAIN_DICTIONARY', 'RLE', 'BIT_PACKED'], undefined, true],
  [['PLAIN_DICTIONARY', 'PLAIN'], undefined, false],
  [['RLE_DICTIONARY', 'RLE'], undefined, false],
  [[], { DICTIONARY_PAGE: 'PLAIN', DATA_PAGE: 'RLE_DICTIONARY' }, true],
  [[], { DICTIONARY_PAGE: 'PLAIN', DATA_PAGE: 'RLE_DICTIONARY', DATA_PAGE_V2: 'PLAIN' }, false],
  [[], { DICTIONARY_PAGE: 'PLAIN' }, false],
])('encodings %j with pages %j prove a full dictionary: %s', (encodings, pages, expected) => {
  const encodingStats = pages && Object.entries(pages).map(([pageType, encoding]) => ({ pageType, encoding, count: 1 }))
  expect(isFullyDictionaryEncoded({ encodings, encodingStats })).toBe(expected)
})
