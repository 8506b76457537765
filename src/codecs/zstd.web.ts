import { onDemand } from '../common/on-demand.ts'
import type { Codec } from './codec.ts'

const loadDecoder = /* @__PURE__ */ onDemand('zstd', () => import('./zstd-wasm.ts'))

export async function loadZstd(): Promise<Codec> {
  return (await loadDecoder()).zstd
}
