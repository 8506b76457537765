import { wasm } from './generated/decode.ts'

/** The decoding kernels that a first heap is made of. In Node they have every encoding. */
export const firstDecoders: string | WebAssembly.Module = wasm

export async function loadAllDecoders(): Promise<string | WebAssembly.Module> {
  return wasm
}
