import type { Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { checkOptions, type Rule } from '../scan/check-options.ts'
import type { Batch } from '../vectors/batch.ts'

/** Options of `new BatchCache()`. */
export interface CacheOptions {
  /** The most that the buffers of all tables may take together. Statistics are not counted. */
  maxBytes: number
  /** Where evicted data goes (Node). Without it, evicted data is decoded again from its file. */
  spillDirectory?: string
  /** Lets data from encrypted files be spilled, in the clear. Default false. */
  spillDecrypted?: boolean
  /** Whether imports compute the statistics that let filtered scans skip batches. Default true. */
  statistics?: boolean
}

/** Options of `BatchCache.import`. */
export interface ImportOptions {
  /** Whether to compute statistics, for the whole table or batch by batch. Default: the cache's setting. */
  statistics?: boolean | ((batch: Batch, index: number) => boolean)
  /** Cancels this call. An import that other callers share goes on for them. */
  signal?: AbortSignal
}

/** Options of `BatchCache.load`. */
export interface LoadOptions {
  /** The file is refused unless its columns have these names and types. */
  schema?: readonly Field[]
  /** Limits on what the file may claim, each replacing its default. */
  limits?: Partial<Limits>
}

export function checkCacheOptions(options: CacheOptions): void {
  const flag: Rule = ['true or false', value => typeof value === 'boolean']
  checkOptions('cache', options, {
    maxBytes: ['a number, 0 or more', value => typeof value === 'number' && value >= 0],
    spillDirectory: ['a path', isPath],
    spillDecrypted: flag,
    statistics: flag,
  })
  if (options.maxBytes === undefined) throw badQuery('The cache option maxBytes is required')
}

export function checkImportOptions(options: ImportOptions): void {
  checkOptions('import', options, {
    statistics: ['true, false or a function', value => typeof value === 'boolean' || typeof value === 'function'],
    signal: ['an AbortSignal', value => typeof (value as AbortSignal | null)?.throwIfAborted === 'function'],
  })
}

export function checkLoadOptions(options: LoadOptions): void {
  checkOptions('load', options, {
    schema: ['an array of fields', value => Array.isArray(value) && value.every(field => field?.type?.kind)],
    limits: ['an object', value => typeof value === 'object'],
  })
}

function isPath(value: unknown): boolean {
  return typeof value === 'string' && value !== ''
}

export function checkPath(path: unknown, what: string): void {
  if (!isPath(path)) throw badQuery(`${what} must be a path`)
}
