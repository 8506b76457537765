// The decompressors alone, which makes an input cheap. Snappy and LZ4 are ours, so they get most.
import { loadCodec } from '../../../src/codecs/codecs.ts'
import { CODECS, COMPRESSORS } from '../../support/compressors.ts'
import { attempt, checkForLeak, expectAgreement, Finding, REFUSED } from '../judge.ts'
import { mutateBytes } from '../mutate.ts'
import { FLAT_SEEDS } from '../seeds.ts'
import type { Target } from '../target.ts'

const GUARD = 32

const samples = FLAT_SEEDS.filter((_, i) => i % 5 === 0).map(({ bytes }, i) =>
  Buffer.concat([bytes, Buffer.alloc(10 * i, bytes.subarray(20, 21 + i)), bytes.subarray(0, 4 * i)]),
)

function codecTarget(weight: number, names: string[]): Target {
  const seeds = names.flatMap(name =>
    samples.map(sample => ({ codec: name.split(' ')[0], size: sample.length, bytes: COMPRESSORS[name](sample) })),
  )
  return {
    weight,
    generate(random) {
      const { codec, size, bytes } = random.pick(seeds)
      return {
        bytes: mutateBytes(random, bytes),
        plan: { codec, size: random.oneIn(8) ? random.below(2 * size) : size },
      }
    },
    async run(bytes, { codec, size }) {
      const decoder = await loadCodec(codec)
      const inflateOver = (filling: number) =>
        attempt(() => {
          const area = new Uint8Array(size + GUARD).fill(filling)
          decoder.decompress(bytes, area.subarray(0, size))
          if (area.subarray(size).some(byte => byte !== filling)) throw new Finding('A codec wrote past its output')
          checkForLeak(area.buffer)
          return area.subarray(0, size)
        })
      const output = await inflateOver(0)
      if (output !== REFUSED) expectAgreement(output, await inflateOver(255), 'Two runs of a codec')
      return output !== REFUSED
    },
  }
}

export const snappy = codecTarget(8, ['SNAPPY'])
export const lz4 = codecTarget(
  8,
  CODECS.filter(name => name.startsWith('LZ4')),
)
export const otherCodecs = codecTarget(1, ['GZIP members', 'BROTLI', 'ZSTD'])
