import { onDemand } from '../common/on-demand.ts'
import { wasm } from './generated/decode-common.ts'

const loadAll = /* @__PURE__ */ onDemand('rare encodings', () => import('./generated/decode.ts'))

/** A browser starts with kernels that lack the delta encodings, BYTE_STREAM_SPLIT and ALP, which few files use. */
export const firstDecoders: string | WebAssembly.Module = wasm

export async function loadAllDecoders(): Promise<string | WebAssembly.Module> {
  return (await loadAll()).wasm
}
