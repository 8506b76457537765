import { expect, test } from 'vitest'
import { loadCodec } from '../../src/codecs/codecs.ts'
import { hex } from '../support/bytes.ts'
import { COMPRESSORS } from '../support/compressors.ts'

test.each(Object.entries(COMPRESSORS))(
  '%s restores long matches, near and far, and long literals',
  async (name, compress) => {
    const noise = Uint8Array.from({ length: 3000 }, (_, i) => Math.imul(i * i, 0x9e3779b1) >>> 24)
    const periods = Array.from({ length: 40 }, (_, i) => Buffer.alloc(20 * i, noise.subarray(i, 2 * i + 1)))
    const whole = Buffer.concat([noise, ...periods, noise])
    const output = Buffer.alloc(whole.length)
    const codec = await loadCodec(name.split(' ')[0])
    codec.decompress(compress(whole), output)
    expect(output.equals(whole)).toBe(true)
  },
)

test.each(['00000000', '00000000 00000001 00'])(
  'LZ4 reads the empty Hadoop frame %s, and only as empty',
  async frame => {
    const codec = await loadCodec('LZ4')
    expect(() => codec.decompress(hex(frame), new Uint8Array(0))).not.toThrow()
    expect(() => codec.decompress(hex(frame), new Uint8Array(1))).toThrow('LZ4')
  },
)

test('a codec that we lack is named', async () => {
  await expect(loadCodec('LZO')).rejects.toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('LZO') })
})
