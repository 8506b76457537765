import { describe, expect, test } from 'vitest'
import { concatBytes, hex, utf8, withLength } from '../support/bytes.ts'
import { CODECS } from '../support/compressors.ts'
import { deltaPrefixes, deltas, encodingsFor, hybrid } from '../support/encoders.ts'
import { LEAF_TYPES } from '../support/leaf-types.ts'
import { ENGINES, failure, readRows } from '../support/read.ts'
import { column, draftFile, finishFile, list, map, struct } from '../support/writer.ts'

const levels = (width, ...values) => withLength(hybrid(values, width, 'repeated'))
const required = { required: true }
const numbers = { field: column('x', 'int32'), values: [1, 2, 3] }
const words = { field: column('x', 'string'), values: ['one', 'two', 'three'] }
const keyed = { ...words, options: { encoding: 'RLE_DICTIONARY' } }
const lists = { field: list('x', column('element', 'int32')), values: [[1, 2], [3]] }
const pairs = struct('element', [column('a', 'int32'), column('b', 'int32')])
const encoded = (base, encoding) => ({ ...base, options: { encoding } })
const alp = text => ({
  field: column('x', 'float32'),
  values: [1],
  options: { encoding: 'ALP' },
  page: { values: hex(text) },
})

/** `page` replaces parts of the last page of the last column; `change` may do anything to the row group. */
const DAMAGE = {
  'a definition level above the maximum': {
    field: struct('x', [column('a', 'int32')]),
    values: [{ a: 1 }],
    page: { definitions: levels(2, 3) },
  },
  'a repeated level wider than its width': { ...numbers, page: { definitions: withLength(hex('06 05')) } },
  'a repetition level above the maximum': { ...lists, page: { repetitions: levels(1, 0, 2, 0) } },
  'levels that end early': { ...numbers, page: { definitions: levels(1, 1, 1) } },
  'levels that are only empty runs': { ...numbers, page: { definitions: withLength(hex('0000 0000 01')) } },
  'levels longer than the page': { ...numbers, page: { definitions: hex('ffffff7f 0601') } },
  'a run header that never ends': { ...numbers, page: { definitions: withLength(hex('ffffffffffffffffffffff')) } },
  'a chunk that starts inside a row': { ...lists, page: { repetitions: levels(1, 1, 0, 0) } },
  'an item after an empty list': { ...lists, page: { definitions: levels(2, 1, 3, 3) } },
  'a null list as a second item': { ...lists, page: { definitions: levels(2, 3, 0, 3) } },
  'siblings with different numbers of items': {
    field: list('x', pairs),
    values: [[{ a: 1, b: 2 }], [{ a: 3, b: 4 }]],
    page: { definitions: levels(3, 4, 1) },
  },
  'a null map key': {
    field: map('x', column('key', 'int32'), column('value', 'int32')),
    values: [[[null, 1]]],
  },
  'more rows in the levels than in the row group': { ...lists, page: { repetitions: levels(1, 0, 0, 0) } },
  'fewer rows in the levels than in the row group': { ...lists, page: { repetitions: levels(1, 0, 1, 1) } },
  'a row group with more rows than values': { ...numbers, change: group => Object.assign(group, { numRows: 4 }) },
  'a row group with fewer rows than values': { ...numbers, change: group => Object.assign(group, { numRows: 2 }) },
  'a whole page of rows too many': {
    ...numbers,
    options: { pageRows: 2 },
    change: group => Object.assign(group, { numRows: 2 }),
  },
  'a last row without its last page': {
    ...lists,
    values: [[1, 2, 3]],
    options: { pageValues: 2 },
    change: group => group.chunks[0].pages.pop(),
  },
  'a missing page': { ...numbers, options: { pageRows: 2 }, change: group => group.chunks[0].pages.pop() },
  'a page that claims 2^31 - 1 values': {
    ...numbers,
    change: group => Object.assign(group.chunks[0].pages[0].header.v1, { numValues: 2 ** 31 - 1 }),
  },
  'a string longer than its page': { ...words, page: { values: hex('ffffff7f 61') } },
  'a string of negative length': { ...words, page: { values: hex('fcffffff 61616161 61616161') } },
  'a key past the dictionary': { ...keyed, page: { values: hex('02 03 3400') } },
  'a repeated key past the dictionary': { ...keyed, page: { values: hex('20 06 ffffffff') } },
  'keys of 33 bits': { ...keyed, page: { values: hex('21 06 0000000000') } },
  'keys without a dictionary': { ...keyed, change: group => group.chunks[0].pages.shift() },
  'two dictionaries': { ...keyed, change: ({ chunks: [{ pages }] }) => pages.unshift(pages[0]) },
  'a dictionary that claims 2^31 - 1 entries': {
    ...keyed,
    change: group => Object.assign(group.chunks[0].pages[0].header.dictionary, { numValues: 2 ** 31 - 1 }),
  },
  'a boolean of 2': {
    field: column('x', 'boolean'),
    values: [true],
    options: { encoding: 'RLE' },
    page: { values: withLength(hex('02 02')) },
  },
  'delta blocks of no values': {
    ...encoded(numbers, 'DELTA_BINARY_PACKED'),
    page: { values: hex('00 04 03 02 02 00000000') },
  },
  'delta blocks of no miniblocks': {
    ...encoded(numbers, 'DELTA_BINARY_PACKED'),
    page: { values: hex('8001 00 03 02 02') },
  },
  'too few deltas': { ...encoded(numbers, 'DELTA_BINARY_PACKED'), page: { values: deltas([1, 2], 32) } },
  'deltas of 65 bits': {
    ...encoded(numbers, 'DELTA_BINARY_PACKED'),
    page: { values: concatBytes([hex('8001 04 03 02 02 41000000'), new Uint8Array(260)]) },
  },
  'a negative delta length': {
    ...encoded(words, 'DELTA_LENGTH_BYTE_ARRAY'),
    page: { values: concatBytes([deltas([2, -1, 1], 32), utf8('ab')]) },
  },
  'a prefix of nothing': {
    ...encoded(words, 'DELTA_BYTE_ARRAY'),
    page: { values: deltaPrefixes(words.values.map(utf8), utf8('on')) },
  },
  'a fixed-width value of another width': {
    field: column('x', 'fixedBinary'),
    values: [utf8('12345')],
    options: { encoding: 'DELTA_BYTE_ARRAY' },
    page: { values: deltaPrefixes([utf8('123456')]) },
  },
  'byte streams of unequal length': { ...encoded(numbers, 'BYTE_STREAM_SPLIT'), page: { values: new Uint8Array(13) } },
  'a decimal that overflows its vector': {
    field: column('x', 'decimalBytes'),
    values: [1n],
    page: { values: withLength(hex('01'.repeat(17))) },
  },
  'an ALP exponent of 11': alp('000003 01000000 04000000 0b00 0000 00000000 00'),
  'an ALP exception outside its vector': alp('000003 01000000 04000000 0000 0100 00000000 00 0100 00000000'),
  'an ALP vector outside its page': alp('000003 01000000 f0ffffff 0000 0000 00000000 00'),
}

function damagedFile({ field, values, options, page, change }) {
  const draft = draftFile(
    [field],
    values.map(x => ({ x })),
    options,
  )
  const [group] = draft.rowGroups
  Object.assign(group.chunks.at(-1).pages.at(-1), page)
  change?.(group)
  return finishFile(draft)
}

describe.each(ENGINES)('%s engine', engine => {
  test.each(Object.entries(DAMAGE))('refuses %s, and says where', async (_, damage) => {
    const error = await readRows(damagedFile(damage), { engine }).catch(error => error)
    expect(error).toEqual(failure('CORRUPT'))
    expect(error.location.rowGroup).toBe(0)
    expect(error.location.path[0]).toBe('x')
    expect(error.cause?.name ?? 'ParquetError').toBe('ParquetError')
  })

  const SAMPLES = {
    boolean: [true, false],
    int32: [1, 900, 5],
    int64: [1n, 2n ** 40n, 5n],
    float64: [0.25, 7.5],
    string: ['ab', 'abc'],
    uuid: ['0'.repeat(32), '1'.repeat(32)],
  }
  test.each(Object.entries(SAMPLES))(
    'refuses %s values that are cut short, in every encoding',
    async (type, values) => {
      for (const encoding of encodingsFor(LEAF_TYPES[type].element.type)) {
        // The first page's bytes would fill the gap, if a decoder went past the end of the second.
        const change = ({ chunks: [{ pages }] }) => {
          const page = pages.at(-1)
          page.values = page.values.subarray(0, encoding === 'DELTA_BINARY_PACKED' ? 10 : -1)
        }
        const options = { encoding, pageRows: values.length, runs: 'repeated' }
        const bytes = damagedFile({
          field: column('x', type, required),
          values: [...values, ...values],
          options,
          change,
        })
        await expect(readRows(bytes, { engine }), encoding).rejects.toEqual(failure('CORRUPT', /byte \d+/))
      }
    },
  )

  test.each(CODECS.slice(1))('refuses a %s page that is cut short or has the wrong size', async codec => {
    const resize = by => group => {
      const [page] = group.chunks[0].pages
      page.header.uncompressedSize = page.definitions.length + page.values.length + by
    }
    for (const damage of [
      { page: { editStored: body => body.subarray(0, -5) } },
      { change: resize(1) },
      { change: resize(-1) },
    ]) {
      await expect(readRows(damagedFile({ ...words, options: { codec }, ...damage }), { engine })).rejects.toEqual(
        failure('CORRUPT'),
      )
    }
  })
})

test.each(['vectorized', 'row'])('the %s engine reads a decimal of no bytes as 0', async engine => {
  const values = concatBytes([withLength([0xff]), withLength([]), withLength([0x80])])
  const bytes = damagedFile({ field: column('x', 'decimalBytes'), values: [1n, 1n, 1n], page: { values } })
  expect(await readRows(bytes, { engine })).toEqual([{ x: -1n }, { x: 0n }, { x: -128n }])
})
