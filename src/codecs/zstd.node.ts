import { onDemand } from '../common/on-demand.ts'
import type { Codec } from './codec.ts'
import { zstd } from './zstd-wasm.ts'

const loadNative = /* @__PURE__ */ onDemand('zstd', () => import('./zstd-native.node.ts'))

/** In Node the WebAssembly decoder is part of the core: loading a module takes longer than a small file's pages do. */
export async function loadZstd(): Promise<Codec> {
  return 'zstd' in process.versions ? (await loadNative()).zstd : zstd
}
