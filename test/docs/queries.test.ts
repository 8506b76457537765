import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { transformSync } from 'esbuild'
import { expect, test } from 'vitest'

/** Each example, and the output that the page shows after it, if it does. */
const EXAMPLES = Array.from(
  readFileSync('docs/queries.md', 'utf8').matchAll(/^```ts\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms),
  ([, code, output], index) => ({ number: index + 1, code, output }),
)

test.each(EXAMPLES)('example $number of docs/queries.md runs on the sample', ({ code, output }) => {
  const input = transformSync(code, { loader: 'ts' }).code
  const printed = execFileSync(process.execPath, ['--input-type=module'], { cwd: 'examples', input, encoding: 'utf8' })
  if (output !== undefined) expect(printed).toBe(output)
})
