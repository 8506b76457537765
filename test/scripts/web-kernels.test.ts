import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { embeddedText } from '../../scripts/web-kernels.mjs'
import { embeddedBytes } from '../../src/kernels/embedded.web.ts'

test.each([
  ['the decoding kernels', readFileSync(new URL('../../src/kernels/generated/decode.wasm', import.meta.url))],
  ['every byte', Buffer.from(Array.from({ length: 256 }, (_, i) => i))],
])('the text that a browser downloads gives back %s', (_, bytes) => {
  expect(bytes.equals(embeddedBytes(embeddedText(bytes)))).toBe(true)
})
