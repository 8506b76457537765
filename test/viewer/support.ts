import { open } from '../../src/index.ts'
import { createBackend } from '../../src/viewer/backend/backend.ts'

export const { signal } = new AbortController()

/** An opened backend, with its `overview`. Bytes are viewed as a file, and a path as a dataset. */
export async function backendOf(source, cacheBytes?, options?) {
  const backend = createBackend({ open: () => open(source, options), isFile: typeof source !== 'string', cacheBytes })
  return { ...backend, overview: await backend.open({}, signal) }
}

export const joined = tokens => tokens.map(([, text]) => text).join('')
export const textOf = ({ tokens }) => joined(tokens)
export const range = (length, first, step = 1) => Array.from({ length }, (_, i) => first + i * step)
