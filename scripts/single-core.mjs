import { readFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'

/** Files that the same entry points reach share a chunk, so every entry point is made to reach the whole core. */
const REACH_CORE = "\nimport 'intarsia:core'\n"

/**
 * An esbuild plugin that keeps the files `cores` and their static imports in one chunk. Left alone, esbuild cuts them into a
 * chunk for each combination of the lazy parts that share some of them, and each costs a request and compresses worse.
 */
export const singleCore = (...cores) => ({
  name: 'single-core',
  setup({ initialOptions, onLoad, onResolve, resolve: resolveImport }) {
    onResolve({ filter: /^intarsia:core$/ }, () => ({ path: 'core', namespace: 'core' }))
    onLoad({ filter: /./, namespace: 'core' }, () => ({
      contents: cores.map(core => `export * from './${core}'`).join('\n'),
      resolveDir: resolve('.'),
    }))

    const entries = new Set(Object.values(initialOptions.entryPoints).map(path => resolve(path)))
    onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
      entries.has(path) ? { contents: readFileSync(path, 'utf8') + REACH_CORE, loader: 'ts' } : undefined,
    )

    // The target of an import() is an entry point too.
    onResolve({ filter: /^[.#]/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined
      const { errors, path: file } = await resolveImport(path, { kind: 'import-statement', resolveDir })
      return errors.length > 0
        ? { errors }
        : { path: `./${relative('.', file).replaceAll('\\', '/')}`, namespace: 'lazy' }
    })
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `export * from '${path}'${REACH_CORE}`,
      resolveDir: resolve('.'),
    }))
  },
})
