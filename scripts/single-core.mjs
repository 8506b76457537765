import { readFileSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { build } from 'esbuild'

const normal = path => relative('.', path).replaceAll('\\', '/')

/**
 * An esbuild plugin that keeps the files `cores` and their static imports in one chunk. Left alone, esbuild cuts them into a
 * chunk for each combination of the lazy parts that share some of them, and each costs a request and compresses worse.
 * Each of `groups` is more files to keep in one chunk, which loads with whatever needs one of them. A chunk starts
 * with the first file of its list.
 */
export const singleCore = (cores, groups = []) => ({
  name: 'single-core',
  async setup({ initialOptions, onLoad, onResolve, resolve: resolveImport }) {
    const groupsOf = groups.length > 0 ? await groupFinder(initialOptions, cores, groups) : () => []
    // Files that the same entry points reach share a chunk, so an entry point is made to reach all of a group or none.
    const wholeGroups = path =>
      [cores, ...groupsOf(normal(path))]
        .flat()
        .map(file => `import 'intarsia:${file}';`)
        .join('')
    onResolve({ filter: /^intarsia:/ }, ({ path }) => ({ path: path.slice('intarsia:'.length), namespace: 'core' }))
    onLoad({ filter: /./, namespace: 'core' }, ({ path }) => ({
      contents: `export * from './${path}'`,
      resolveDir: resolve('.'),
    }))

    const entries = new Set(Object.values(initialOptions.entryPoints).map(path => resolve(path)))
    onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
      entries.has(path)
        ? { contents: readFileSync(path, 'utf8').replace(/^(#!.*\n)?/, `$&${wholeGroups(path)}`), loader: 'ts' }
        : undefined,
    )

    // The target of an import() is an entry point too.
    onResolve({ filter: /^[.#]/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined
      const { errors, path: file } = await resolveImport(path, { kind: 'import-statement', resolveDir })
      return errors.length > 0 ? { errors } : { path: `./${normal(file)}`, namespace: 'lazy' }
    })
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `${wholeGroups(path)}export * from '${path}'`,
      resolveDir: resolve('.'),
    }))
  },
})

/** Returns a function that gives the groups of which a file imports some part. A group may build on an earlier one. */
async function groupFinder(options, cores, groups) {
  const plugins = options.plugins.filter(({ name }) => name === 'separate-optional-exports')
  const { metafile } = await build({ ...options, plugins, sourcemap: false, write: false, metafile: true })
  const reachedFrom = files => {
    const reached = new Set(files)
    for (const file of reached) {
      for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
        if (kind === 'import-statement') reached.add(path)
    }
    return reached
  }
  const taken = reachedFrom(cores)
  const members = groups.map(files => [...reachedFrom(files)].filter(file => !taken.has(file) && taken.add(file)))
  return file => {
    const reached = reachedFrom([file])
    return groups.filter((_, i) => members[i].some(member => reached.has(member)))
  }
}
