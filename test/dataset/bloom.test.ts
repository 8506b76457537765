import { xxhash64 } from 'hyparquet/src/xxhash.js'
import { expect, test } from 'vitest'
import { bloomProbe, parseBloomHeader } from '../../src/dataset/statistics/bloom.ts'
import { encode, i32, struct } from '../format/support/thrift.ts'
import { build, leaf } from '../schema/support/elements.ts'

const SALTS = [0x47b6137bn, 0x44974d91n, 0x8824ad5bn, 0xa2b7289dn, 0x705495c7n, 0x2df1424bn, 0x9efc4947n, 0x5c6bfb31n]
const FIXED = 'FIXED_LEN_BYTE_ARRAY'
const bytesOf = array => new Uint8Array(array.buffer)
const column = (physicalType, more, options) => build([leaf('a?', physicalType, more)], options).children[0]

/** A filter of 37 blocks, built with another implementation of the hash. */
function filterOf(...values) {
  const words = new Uint32Array(37 * 8)
  for (const hash of values.map(value => xxhash64(value))) {
    const block = Number(((hash >> 32n) * 37n) >> 32n)
    for (const [i, salt] of SALTS.entries()) words[block * 8 + i] |= 1 << Number(BigInt.asUintN(32, hash * salt) >> 27n)
  }
  return bytesOf(words)
}

test('hashes bytes of every length', () => {
  for (let length = 0; length < 130; length++) {
    const value = Uint8Array.from({ length }, (_, i) => i * 37 + length)
    const mayContain = bloomProbe(filterOf(value), column('BYTE_ARRAY'))
    expect([mayContain(value), mayContain(Uint8Array.of(...value, 0))]).toEqual([true, false])
  }
})

const float16 = { typeLength: 2, logicalType: { kind: 'FLOAT16' } }

test.each([
  ['int8', column('INT32', { convertedType: 'INT_8' }), Int32Array.of(-5), -5, 5],
  ['uint32', column('INT32', { convertedType: 'UINT_32' }), Int32Array.of(-1), 2 ** 32 - 1, 1],
  ['uint64', column('INT64', { convertedType: 'UINT_64' }), BigInt64Array.of(-1n), 2n ** 64n - 1n, 1n],
  ['integer decimal', column('INT32', { convertedType: 'DECIMAL', precision: 5 }), Int32Array.of(-7), -7n, 7n],
  [
    'fixed decimal',
    column(FIXED, { convertedType: 'DECIMAL', precision: 5, typeLength: 3 }),
    Uint8Array.of(255, 254, 255),
    -257n,
    257n,
  ],
  ['float32', column('FLOAT'), Float32Array.of(1.5), 1.5, 2.5],
  ['the other zero', column('DOUBLE'), Float64Array.of(-0), 0, 1],
  ['NaN, never ruled out', column('DOUBLE'), Float64Array.of(2), Number.NaN, 1],
  ['float16', column(FIXED, float16), Uint16Array.of(0xbe00), -1.5, 1.5],
  ['subnormal float16', column(FIXED, float16), Uint16Array.of(3), 3 * 2 ** -24, 2 ** -24],
  ['infinite float16', column(FIXED, float16), Uint16Array.of(0x7c00), Number.POSITIVE_INFINITY, 65504],
  ['a value too long to hash', column('BYTE_ARRAY'), Uint8Array.of(1), new Uint8Array(100_000), Uint8Array.of(2)],
  [
    'a legacy date',
    column(
      'INT32',
      { convertedType: 'DATE' },
      { footer: { keyValues: new Map([['org.apache.spark.version', '2.4.8']]) } },
    ),
    Int32Array.of(-719_164),
    -719_162,
    19_000,
  ],
])('%s', (_, node, stored, present, absent) => {
  const mayContain = bloomProbe(filterOf(bytesOf(stored)), node)
  expect([mayContain(present), mayContain(absent)]).toEqual([true, false])
})

test.each([
  ['BOOLEAN', {}],
  ['INT96', {}],
  ['BYTE_ARRAY', { convertedType: 'DECIMAL', precision: 5 }],
  ['INT32', { convertedType: 'UNKNOWN(40)' }],
])('%s %j is not probed', (physicalType, more) =>
  expect(bloomProbe(filterOf(), column(physicalType, more))).toBeUndefined(),
)

test('only a whole header of the known kind is used', () => {
  const member = id => struct({ [id]: struct() })
  const header = changes => encode(struct({ 1: i32(64), 2: member(1), 3: member(1), 4: member(1), ...changes }))
  expect(parseBloomHeader(header())).toEqual({ headerSize: header().length, numBytes: 64 })
  const unusable = [
    header({ 1: i32(40) }),
    header({ 1: i32(0) }),
    header({ 3: member(2) }),
    header({ 4: undefined }),
    header().subarray(0, 5),
  ]
  for (const bytes of unusable) expect(parseBloomHeader(bytes)).toBeUndefined()
})
