// Makes src/workers/generated/: each platform's worker script as one string. A string passes through any bundler
// unchanged, where a file of its own would have to be found, copied and served.
import { mkdirSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import { webKernels } from './web-kernels.mjs'

const OUTPUT = 'src/workers/generated'

/** A script that is evaluated looks for packages from the working directory; this looks from the library instead. */
const REQUIRE_FROM_LIBRARY = `name => name.startsWith('node:') ? require(name)
  : require('node:module').createRequire(require('node:worker_threads').workerData.libraryUrl)(name)`

const PLATFORMS = {
  node: {
    platform: 'node',
    external: ['apache-arrow'],
    banner: { js: '(require => {' },
    footer: { js: `})(${REQUIRE_FROM_LIBRARY})` },
  },
  web: { platform: 'browser', plugins: [webKernels] },
}

export async function buildWorkerScripts() {
  mkdirSync(OUTPUT, { recursive: true })
  for (const [name, options] of Object.entries(PLATFORMS)) {
    const { outputFiles } = await build({
      entryPoints: [`src/worker.${name}.ts`],
      bundle: true,
      minify: true,
      format: 'iife',
      target: 'es2022',
      write: false,
      ...options,
    })
    writeFileSync(`${OUTPUT}/${name}.ts`, `export const script: string = ${JSON.stringify(outputFiles[0].text)}\n`)
  }
}
