// Every compression codec, by its name in a column chunk. A new one needs a `Codec`, a line here, and its name
// in `CODECS` of common/parquet-enums.ts.
import { loadZstd } from '#platform/codecs/zstd'
import { corrupt, ParquetError } from '../common/errors.ts'
import { onDemand } from '../common/on-demand.ts'
import type { Codec } from './codec.ts'
import { inflateSnappy, kernelCodec } from './kernel-codecs.ts'

const uncompressed: Codec = {
  decompress(input, output) {
    if (input.length !== output.length) {
      throw corrupt(`An uncompressed page holds ${input.length} bytes, but its header says ${output.length}`)
    }
    output.set(input)
  },
}

const loadLz4 = /* @__PURE__ */ onDemand('LZ4', () => import('./lz4.ts'))
const loadGzip = /* @__PURE__ */ onDemand('gzip', () => import('#platform/codecs/gzip'))
const loadBrotli = /* @__PURE__ */ onDemand('Brotli', () => import('#platform/codecs/brotli'))

const LOADERS: Readonly<Record<string, () => Codec | Promise<Codec>>> = {
  UNCOMPRESSED: () => uncompressed,
  SNAPPY: () => kernelCodec('SNAPPY', inflateSnappy),
  LZ4: async () => kernelCodec('LZ4', (await loadLz4()).inflateLegacyLz4),
  LZ4_RAW: async () => kernelCodec('LZ4_RAW', (await loadLz4()).inflateLz4Block),
  GZIP: async () => (await loadGzip()).gzip,
  BROTLI: async () => (await loadBrotli()).brotli,
  ZSTD: loadZstd,
}

export async function loadCodec(name: string): Promise<Codec> {
  if (Object.hasOwn(LOADERS, name)) return LOADERS[name]()
  throw new ParquetError('UNSUPPORTED', `The compression codec ${name} is not supported`)
}
