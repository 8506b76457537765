import { ParquetError } from '../common/errors.ts'
import { onDemand } from '../common/on-demand.ts'
import type { FileSource, Listing } from './source.ts'

const loadObjectSources = /* @__PURE__ */ onDemand('Blobs and bytes', () => import('./object-source.ts'))

/** A page that reads only URLs does not download the code for other sources. */
export async function objectSource(source: unknown): Promise<FileSource> {
  return (await loadObjectSources()).objectSource(source)
}

export async function listLocal(location: string, _findsTables: boolean, _signal?: AbortSignal): Promise<Listing> {
  const reason = 'There is no file system here; give a full URL, a Blob or bytes'
  throw new ParquetError('UNSUPPORTED', reason, { file: location.replace(/[?#].*/s, '') })
}

/** The URL that a string without a scheme is relative to: the same as for `fetch`. */
export function baseUrl(): string | undefined {
  return globalThis.document?.baseURI ?? globalThis.location?.href
}

export function environment(name: string): string | undefined {
  return globalThis.process?.env?.[name] || undefined
}
