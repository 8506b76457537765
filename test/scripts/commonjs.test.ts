import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'

test("the CommonJS build reads without the global text coders, which Jest's jsdom environment hides", () => {
  const script = `
    delete globalThis.TextDecoder
    delete globalThis.TextEncoder
    require('./dist/cjs/index.js')
      .open('examples/orders.parquet')
      .then(orders => orders.scan({ fileName: 'file', limit: 1 }).toRows())
      .then(([row]) => console.log(row.file))`
  expect(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' })).toContain('orders.parquet')
})
