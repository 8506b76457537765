import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { crc32, crc32ByTable, verifyChecksum } from '../../src/format/checksum.ts'
import { parseColumnIndex } from '../../src/format/column-index.ts'
import { parsePageHeader } from '../../src/format/page-header.ts'
import { offsetIndexFault, parseOffsetIndex } from '../../src/format/page-index.ts'
import { statisticsQuirks } from '../../src/format/statistics-quirks.ts'
import { binary, bool, encode, i32, i64, list, raw, struct } from './support/thrift.ts'

const corruption = expect.objectContaining({ code: 'CORRUPT' })

describe('page headers', () => {
  const details = {
    1: i32(10),
    2: i32(-1),
    3: i32(4),
    4: i32(8),
    5: i32(3),
    6: i32(2),
    8: struct({ 5: binary('max') }),
  }
  const v2 = (inner = {}, outer = {}) =>
    encode(struct({ 1: i32(3), 2: i32(90), 3: i32(60), 8: struct({ ...details, ...inner }), ...outer }))

  test('V1, after other bytes', () => {
    const bytes = encode(
      struct({
        1: i32(0),
        2: i32(9),
        3: i32(8),
        4: i32(-2),
        5: struct({ 1: i32(7), 2: i32(0), 3: i32(3), 4: i32(4) }),
      }),
    )
    expect(parsePageHeader(Buffer.concat([Buffer.alloc(3), bytes, Buffer.alloc(8)]), 3)).toMatchObject({
      type: 'DATA_PAGE',
      headerSize: bytes.length,
      uncompressedSize: 9,
      compressedSize: 8,
      crc: 0xfffffffe,
      numValues: 7,
      encoding: 'PLAIN',
      definitionLevelEncoding: 'RLE',
      repetitionLevelEncoding: 'BIT_PACKED',
      definitionLevelsSize: 0,
    })
  })

  test('V2', () => {
    expect(parsePageHeader(v2(), 0)).toMatchObject({
      numRows: 4,
      definitionLevelsSize: 3,
      repetitionLevelsSize: 2,
      isCompressed: true,
    })
    expect(parsePageHeader(v2({ 7: bool(false) }), 0).isCompressed).toBe(false)
  })

  test('an unknown type keeps its sizes, so that it can be passed over', () => {
    expect(parsePageHeader(v2({}, { 1: i32(9) }), 0)).toMatchObject({ type: 'UNKNOWN(9)', compressedSize: 60 })
  })

  test('every prefix asks for more bytes', () => {
    const bytes = v2()
    for (let end = 0; end < bytes.length; end++) expect(parsePageHeader(bytes.subarray(0, end), 0)).toBeUndefined()
  })

  test.each([
    ['a negative size', v2({}, { 3: i32(-1) })],
    ['a size past 31 bits', v2({}, { 2: i64(2 ** 31) })],
    ['a negative count', v2({ 1: i32(-1) })],
    ['levels larger than the page', v2({ 5: i32(59) })],
    ['details of another page type', v2({}, { 1: i32(0) })],
    ['no encoding', v2({ 4: undefined })],
  ])('refuses %s', (_, bytes) => expect(() => parsePageHeader(bytes, 0)).toThrow(corruption))
})

describe('page indexes', () => {
  const offsets = (...pages) =>
    encode(struct({ 1: list(pages.map(([at, size, row]) => struct({ 1: i64(at), 2: i32(size), 3: i64(row) }))) }))

  test('page locations', () => {
    expect(parseOffsetIndex(offsets([4, 10, 0], [14, 5, 7]))).toEqual([
      { offset: 4, compressedSize: 10, firstRow: 0 },
      { offset: 14, compressedSize: 5, firstRow: 7 },
    ])
  })

  test.each([
    ['a first page after row 0', offsets([4, 10, 1])],
    ['overlapping pages', offsets([4, 10, 0], [13, 5, 7])],
    ['rows that go back', offsets([4, 1, 0], [5, 1, 7], [6, 1, 6])],
  ])('refuses %s', (_, bytes) => {
    const pages = parseOffsetIndex(bytes)
    const last = pages.at(-1)
    expect(offsetIndexFault(pages, 10, 4, last.offset + last.compressedSize)).toMatch(/offset index/)
  })

  test('both spellings of false in a list', () => {
    const bounds = list(['', 'a', 'b'].map(binary))
    const index = parseColumnIndex(
      encode(struct({ 1: raw(9, [0x32, 1, 2, 0]), 2: bounds, 3: bounds, 4: i32(1), 5: list([4, 0, -1].map(i64)) })),
    )
    expect(index).toMatchObject({ nullPages: [true, false, false], boundaryOrder: 'ASCENDING', nullCounts: [4, 0, -1] })
  })
})

describe('checksums', () => {
  test("equal gzip's at every length and alignment", () => {
    const bytes = Uint8Array.from({ length: 300 }, (_, i) => i * i + 7)
    for (let start = 0; start <= bytes.length; start += 3) {
      const member = gzipSync(bytes.subarray(start))
      expect(crc32(bytes.subarray(start))).toBe(member.readUInt32LE(member.length - 8))
      expect(crc32ByTable(bytes.subarray(start), 0)).toBe(member.readUInt32LE(member.length - 8))
    }
  })

  test('only a page that has one can fail', () => {
    const body = Buffer.from('123456789')
    expect(() => verifyChecksum({ crc: 0xcbf43926 }, body)).not.toThrow()
    expect(() => verifyChecksum({ crc: undefined }, body)).not.toThrow()
    expect(() => verifyChecksum({ crc: 0 }, body)).toThrow(expect.objectContaining({ code: 'CHECKSUM' }))
  })
})

test.each([
  ['parquet-mr', 'chunkSizeOmitsDictionaryHeader', true],
  ['parquet-mr version 1.2.9 (build x)', 'chunkSizeOmitsDictionaryHeader', false],
  ['parquet-mr version 1.7.0', 'deltaPrefixSpansPages', true],
  ['parquet-mr version 1.10.0', 'deltaPrefixSpansPages', false],
  ['parquet-mr version 1.5.0-cdh5.4.3', 'badBinaryBounds', true],
  ['parquet-mr version 1.5.0-cdh5.13.0', 'badBinaryBounds', false],
  ['parquet-cpp version 1.5.1-SNAPSHOT', 'v2AlwaysCompressed', true],
  ['parquet-cpp-arrow version 1.0.0', 'v2AlwaysCompressed', false],
  ['parquet-cpp-arrow version 5.0.0', 'nullCountsTooLow', true],
  ['DuckDB version v1.5.1 (build x)', 'unidentified', false],
  [undefined, 'unidentified', true],
])('%s: %s is %s', (createdBy, quirk, expected) => expect(statisticsQuirks(createdBy)[quirk]).toBe(expected))
