// An esbuild plugin that gives the command line its own copy of apache-arrow, in the chunk that `convert` loads for
// Arrow output. The library needs the user's copy, so that is an optional peer, which `npx intarsia` would not have.
import { readFileSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { build } from 'esbuild'

const NAMESPACE = 'private-arrow'
const ROOT = resolve('src/cli/formats/arrow.ts')
/** The files that lead to apache-arrow. These are built a second time; all else is shared with the library. */
const COPIED = /^src\/(arrow\/|shuffle\/(index|writer)\.node\.ts$)/

async function bundledArrow() {
  const { outputFiles } = await build({
    stdin: { contents: "export * from 'apache-arrow'", resolveDir: resolve('.') },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    write: false,
  })
  return outputFiles[0].text
}

export const privateArrow = {
  name: NAMESPACE,
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^\.|^apache-arrow$/ }, ({ path, importer, namespace, resolveDir }) => {
      if (namespace !== NAMESPACE && importer !== ROOT) return undefined
      if (path === 'apache-arrow') return { path, namespace: NAMESPACE }
      const file = relative('.', resolve(resolveDir, path)).replaceAll('\\', '/')
      return COPIED.test(file) ? { path: file, namespace: NAMESPACE } : undefined
    })
    onLoad({ filter: /./, namespace: NAMESPACE }, async ({ path }) =>
      path === 'apache-arrow'
        ? { contents: await bundledArrow() }
        : { contents: readFileSync(path, 'utf8'), loader: 'ts', resolveDir: dirname(resolve(path)) },
    )
  },
}
