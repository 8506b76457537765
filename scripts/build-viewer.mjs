// Builds dist/viewer: a flat folder that is a whole static site. It has its own copy of the library.
import { copyFileSync, cpSync } from 'node:fs'
import { build } from 'esbuild'
import { singleCore } from './single-core.mjs'
import { webKernels } from './web-kernels.mjs'

const OUT = 'dist/viewer'

/** The viewer's worker starts no others, and their script would be a second copy of the library. */
const noWorkerPool = {
  name: 'no-worker-pool',
  setup({ onLoad }) {
    onLoad({ filter: /workers[\\/]generated[\\/]/ }, () => ({ contents: "export const script = ''" }))
  },
}

export async function buildViewer() {
  const common = { outdir: OUT, bundle: true, minify: true, target: 'es2022', platform: 'browser' }
  await Promise.all([
    // A classic script also runs from a file: address, where it can at least say that it needs a server.
    build({ ...common, entryPoints: { page: 'src/viewer/page/main.ts', style: 'src/viewer/styles/style.css' } }),
    build({
      ...common,
      entryPoints: { worker: 'src/viewer/worker/main.ts' },
      format: 'esm',
      splitting: true,
      plugins: [singleCore(['src/open.ts']), noWorkerPool, webKernels],
    }),
  ])
  cpSync('src/viewer/static', OUT, { recursive: true })
  for (const name of ['LICENSE', 'NOTICE']) copyFileSync(name, `${OUT}/${name}`)
}
