import { readFileSync } from 'node:fs'

// As in src/kernels/embedded.web.ts, which describes the form.
const FIRST_CHARACTER = 40
const COMMON_BYTES = 84
const BASE = 86

const digit = value => String.fromCharCode(FIRST_CHARACTER + value)

export function embeddedText(bytes) {
  const counts = new Array(256).fill(0)
  for (const byte of bytes) counts[byte]++
  const common = [...counts.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, COMMON_BYTES)
  const spelled = byte => digit(COMMON_BYTES + Math.floor(byte / BASE)) + digit(byte % BASE)
  const texts = counts.map((_, byte) => (common.includes(byte) ? digit(common.indexOf(byte)) : spelled(byte)))
  return common.map(spelled).join('') + Array.from(bytes, byte => texts[byte]).join('')
}

/** An esbuild plugin for builds that run in a browser: it embeds each kernel in the form that is smallest to download. */
export const webKernels = {
  name: 'web-kernels',
  setup({ onLoad }) {
    onLoad({ filter: /kernels[\\/]generated[\\/][^\\/]+\.ts$/ }, ({ path }) => ({
      contents: `export const wasm = ${JSON.stringify(embeddedText(readFileSync(path.replace(/ts$/, 'wasm'))))}`,
    }))
  },
}
