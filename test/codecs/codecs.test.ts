import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import zstdLibrary from '@foxglove/wasm-zstd'
import { describe, expect, test, vi } from 'vitest'
import { brotli as nodeBrotli } from '../../src/codecs/brotli.node.ts'
import { brotli as webBrotli } from '../../src/codecs/brotli.web.ts'
import { gzip as nodeGzip } from '../../src/codecs/gzip.node.ts'
import { gzip as webGzip } from '../../src/codecs/gzip.web.ts'
import { zstd as nodeZstd, zstdCodec } from '../../src/codecs/zstd-native.node.ts'
import { zstd } from '../../src/codecs/zstd-wasm.ts'

await zstdLibrary.isLoaded
const brotliCompress = bytes => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })
const sample = size => Buffer.from(Uint8Array.from({ length: size }, (_, i) => (i * i) >> 9))
const corruption = expect.objectContaining({ name: 'ParquetError', code: 'CORRUPT' })

function inflate(codec, input, size) {
  const guarded = Buffer.alloc(size + 16, 0xee)
  try {
    codec.decompress(input, guarded.subarray(8, 8 + size))
  } finally {
    expect([...guarded.subarray(0, 8), ...guarded.subarray(8 + size)]).toEqual(Array(16).fill(0xee))
  }
  return guarded.subarray(8, 8 + size)
}

describe.each([
  ['gzip in Node', nodeGzip, gzipSync],
  ['gzip on the web', webGzip, gzipSync],
  ['Brotli in Node', nodeBrotli, brotliCompress],
  ['Brotli on the web', webBrotli, brotliCompress],
  ['zstd in Node', nodeZstd, zstdLibrary.compress],
  ['zstd on the web', zstd, zstdLibrary.compress],
])('%s', (name, codec, compress) => {
  test.each([0, 1, 63, 64, 70_000, 600_000])('restores %i bytes', size => {
    expect(inflate(codec, compress(sample(size)), size).equals(sample(size))).toBe(true)
  })

  test.each([0, 999, 1001])('refuses 1000 bytes that are declared as %i', size => {
    expect(() => inflate(codec, compress(sample(1000)), size)).toThrow(corruption)
  })

  test('refuses every shortened input, and works afterwards', () => {
    const input = compress(sample(24))
    for (let end = 0; end < input.length; end++) {
      expect(() => inflate(codec, input.subarray(0, end), 24)).toThrow(corruption)
    }
    expect(inflate(codec, input, 24)).toEqual(sample(24))
  })

  test.runIf(!name.startsWith('Brotli'))('joins several members', () => {
    const whole = sample(90_000)
    const members = [whole.subarray(0, 1000), whole.subarray(0, 0), whole.subarray(1000)].map(part => compress(part))
    expect(inflate(codec, Buffer.concat(members), whole.length).equals(whole)).toBe(true)
  })
})

test('zstd falls back to WebAssembly when the native decoder stops early', () => {
  const whole = sample(90_000)
  const native = vi.fn(() => whole.subarray(0, 1000))
  expect(inflate(zstdCodec(native), zstdLibrary.compress(whole), whole.length).equals(whole)).toBe(true)
  expect(native).toHaveBeenCalledOnce()
})

test('zstd inflates a page too large for the instance that it keeps, then a small one', () => {
  const large = Buffer.alloc(50 * 2 ** 20, 'intarsia')
  expect(inflate(zstd, zstdLibrary.compress(large, 1), large.length).equals(large)).toBe(true)
  expect(inflate(zstd, zstdLibrary.compress(sample(100)), 100)).toEqual(sample(100))
})
