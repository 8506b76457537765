// An esbuild plugin that keeps all that every read needs in one chunk. Left alone, esbuild cuts it into a chunk for each
// combination of the lazy parts that share some of it, and each costs a request and compresses worse.
import { readFileSync, writeFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'

const CORE = 'src/open.ts'
/** Files that the same entry points reach share a chunk, so every entry point is made to reach the whole core. */
const REACH_CORE = "\nimport 'intarsia:core'\n"

export const singleCore = {
  name: 'single-core',
  setup(build) {
    const entries = new Set(Object.values(build.initialOptions.entryPoints).map(path => resolve(path)))
    build.onResolve({ filter: /^intarsia:core$/ }, () => ({ path: resolve(CORE), sideEffects: true }))
    build.onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
      entries.has(path) ? { contents: readFileSync(path, 'utf8') + REACH_CORE, loader: 'ts' } : undefined,
    )

    build.onResolve({ filter: /^[.#]/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined
      const { errors, path: file } = await build.resolve(path, { kind: 'import-statement', resolveDir })
      return errors.length > 0
        ? { errors }
        : { path: `./${relative('.', file).replaceAll('\\', '/')}`, namespace: 'lazy' }
    })
    build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `export * from '${path}'${REACH_CORE}`,
      resolveDir: resolve('.'),
    }))

    // esbuild has each entry import every chunk that it reaches, for side effects. Ours have none, and a user's bundler
    // would follow those imports and load lazy code at once.
    build.initialOptions.metafile = true
    build.onEnd(({ metafile }) => {
      for (const path of Object.keys(metafile?.outputs ?? {})) {
        writeFileSync(path, readFileSync(path, 'utf8').replace(/^import "\.\/chunk-\w+\.js";$/gm, ''))
      }
    })
  },
}
