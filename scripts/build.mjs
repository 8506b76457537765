// Builds dist/: one bundle per platform, split so that optional parts load on first use. build-types.mjs adds
// the type declarations.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { build } from 'esbuild'
import './build-kernels.mjs'
import { buildViewer } from './build-viewer.mjs'
import { buildWorkerScripts } from './build-workers.mjs'
import { PUBLIC_ENTRIES } from './entry-points.mjs'
import { privateArrow } from './private-arrow.mjs'
import { singleCore } from './single-core.mjs'
import { webKernels } from './web-kernels.mjs'

const { shuffle, bullmq, ...PORTABLE_ENTRIES } = PUBLIC_ENTRIES
/** Exports of the main entry point that a page may do without, by the name of their output. */
const OPTIONAL_EXPORTS = {
  'batch-cache': 'src/cache/batch-cache.ts',
  predicate: 'src/filter/predicate.ts',
  'send-batch': 'src/handles/send-batch.ts',
  stash: 'src/handles/stash.ts',
}

function bundle(folder, entries, options) {
  return build({
    entryPoints: entries,
    outdir: `dist/${folder}`,
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    packages: 'external',
    // The maps are files of their own, which no import reads. They point at src/, which is in the package.
    sourcemap: true,
    sourcesContent: false,
    ...options,
  })
}

/**
 * Has index.js reach each optional export through a file of its own. A user's bundler then drops an unused one whole,
 * with the chunks that it imports; imported by index.js itself, those would be part of the first download. That file
 * declares the names anew, because esbuild follows a re-export to its chunk if a lazy part uses that chunk too.
 */
const separateOptionalExports = {
  name: 'separate-optional-exports',
  setup({ initialOptions, onEnd, onResolve }) {
    initialOptions.metafile = true
    onEnd(({ metafile }) => {
      if (!metafile || initialOptions.write === false) return
      for (const name of Object.keys(OPTIONAL_EXPORTS)) {
        const output = `${initialOptions.outdir}/${name}`
        const declare = each => `import { ${each} as _${each} } from './${name}.js'\nexport const ${each} = _${each}\n`
        writeFileSync(`${output}-exports.js`, metafile.outputs[`${output}.js`].exports.map(declare).join(''))
      }
    })
    onResolve({ filter: /^\./ }, ({ path, importer, resolveDir }) => {
      if (importer !== resolve(PUBLIC_ENTRIES.index)) return undefined
      const name = Object.keys(OPTIONAL_EXPORTS).find(
        name => resolve(OPTIONAL_EXPORTS[name]) === resolve(resolveDir, path),
      )
      return name && { path: `./${name}-exports.js`, external: true }
    })
  },
}

/** workerd compiles no WebAssembly at run time, so each kernel is a .wasm file that it imports as a module. */
const precompiledKernels = {
  name: 'precompiled-kernels',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /\.wasm$/ }, ({ path }) => ({ path, external: true }))
    // It has no threads either, so the worker script would only add to the size of an upload.
    onLoad({ filter: /workers[\\/]generated[\\/]/ }, () => ({ contents: "export const script = ''" }))
    onLoad({ filter: /kernels[\\/]generated[\\/][^\\/]+\.ts$/ }, ({ path }) => {
      const binary = path.replace(/ts$/, 'wasm')
      mkdirSync('dist/workerd', { recursive: true })
      copyFileSync(binary, `dist/workerd/${basename(binary)}`)
      return { contents: `import wasm from './${basename(binary)}'\nexport { wasm }` }
    })
  },
}

/**
 * For a `require` that cannot load ES modules: Node before 20.19, and Jest. The chunks are converted one by one, since
 * a bundle for each entry point would give each its own classes.
 */
async function convertToCommonJs() {
  mkdirSync('dist/cjs')
  writeFileSync('dist/cjs/package.json', '{ "type": "commonjs", "sideEffects": false }\n')
  // It grows to all that the library's entry points reach, which leaves out the chunks of the command line.
  const names = new Set(Object.keys(PUBLIC_ENTRIES).map(name => `${name}.js`))
  for (const name of names) {
    const source = readFileSync(`dist/node/${name}`, 'utf8')
    for (const [, chunk] of source.matchAll(/(?:from |import |import\()"\.\/([\w.-]+\.js)"/g)) names.add(chunk)
    const moduleUrl = source.includes('import.meta.url')
      ? 'const __url = require("node:url").pathToFileURL(__filename).href;'
      : ''
    // Jest's jsdom environment hides these globals.
    const textCoders = /\bText(De|En)coder\b/.test(source)
      ? 'const { TextDecoder, TextEncoder } = require("node:util");'
      : ''
    // Given a file, esbuild follows its source map back to src/.
    await build({
      entryPoints: [`dist/node/${name}`],
      outdir: 'dist/cjs',
      sourcemap: true,
      sourcesContent: false,
      format: 'cjs',
      platform: 'node',
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': '__url' },
      banner: { js: `"use strict";${moduleUrl}${textCoders}` },
    })
  }
}

await buildWorkerScripts()
rmSync('dist', { recursive: true, force: true })
// Node pays for each module that it loads more than for its size, so there the core is all of the main entry point.
await bundle(
  'node',
  { ...PUBLIC_ENTRIES, cli: 'src/cli/main.ts' },
  { platform: 'node', plugins: [singleCore([PUBLIC_ENTRIES.index]), privateArrow] },
)
const webEntries = { ...PORTABLE_ENTRIES, ...OPTIONAL_EXPORTS }
// Nearly every page reads a URL, so HTTP is in its core: that saves a round trip, and the two compress better together.
// A kernel comes first in its chunk: in the middle it would keep gzip from matching the code on its two sides.
const WEB_CORE = ['src/kernels/generated/decode-common.ts', 'src/open.ts', 'src/io/http/list-url.ts']
// What a filter needs is two chunks: the copying and converting of vectors, which other features share, and the rest.
const WEB_GROUPS = [
  ['take', 'merge', 'conform', 'layout'].map(name => `src/compute/${name}.ts`),
  ['src/kernels/generated/filter.ts', 'src/scan/filtered-read.ts', 'src/dataset/refine.ts', 'src/format/page-index.ts'],
]
const webPlugins = [separateOptionalExports, singleCore(WEB_CORE, WEB_GROUPS)]
await bundle('web', webEntries, { platform: 'browser', plugins: [...webPlugins, webKernels] })
await bundle('workerd', webEntries, {
  platform: 'browser',
  conditions: ['workerd'],
  plugins: [...webPlugins, precompiledKernels],
})
await convertToCommonJs()
await buildViewer()
