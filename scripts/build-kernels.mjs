// Makes src/kernels/generated/NAME.wasm, and NAME.ts, which embeds it: from each src/kernels/assembly/NAME/index.ts,
// and from each third-party decoder.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { compileKernel } from './compile-kernel.mjs'
import { THIRD_PARTY } from './third-party-wasm.mjs'

const SOURCES = 'src/kernels/assembly'
const OUTPUT = 'src/kernels/generated'
/** Less inlining, and related functions side by side, where gzip can match them. */
const SMALLER_DOWNLOAD = ['--shrinkLevel', '1', '--runPasses', 'reorder-functions-by-name']

/** Has `write` make the binary, unless it is newer than all of `inputs`. */
async function generate(name, inputs, write) {
  const embedded = `${OUTPUT}/${name}.ts`
  const modified = path => statSync(path).mtimeMs
  if (existsSync(embedded) && modified(embedded) > Math.max(...[...inputs, 'scripts/build-kernels.mjs'].map(modified)))
    return
  const binary = `${OUTPUT}/${name}.wasm`
  await write(binary)
  // Builds for browsers replace this file's content: see web-kernels.mjs.
  writeFileSync(embedded, `export const wasm: string | WebAssembly.Module = '${readFileSync(binary, 'hex')}'\n`)
}

mkdirSync(OUTPUT, { recursive: true })
for (const name of existsSync(SOURCES) ? readdirSync(SOURCES) : []) {
  const folder = `${SOURCES}/${name}`
  if (!existsSync(`${folder}/index.ts`)) continue
  const inputs = readdirSync(folder, { recursive: true }).map(file => `${folder}/${file}`)
  await generate(name, [...inputs, 'scripts/compile-kernel.mjs'], binary => compileKernel(folder, binary))
  if (name !== 'decode') continue
  // The smaller build that a page starts with: see src/kernels/decoders.web.ts.
  await generate('decode-common', [...inputs, 'scripts/compile-kernel.mjs'], binary =>
    compileKernel(folder, binary, ['--use', 'COMMON_ENCODINGS_ONLY=1', ...SMALLER_DOWNLOAD]),
  )
}
for (const [name, { source, prepare }] of Object.entries(THIRD_PARTY)) {
  await generate(name, [source, 'scripts/third-party-wasm.mjs'], async binary => {
    writeFileSync(binary, await prepare(source))
  })
}
