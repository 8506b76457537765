import { badQuery, ParquetError } from './errors.ts'

/** Bounds on what a file or a query may ask of the reader. */
export interface Limits {
  /** Size of a footer, and of any one page header, index or bloom filter. Default 512 MiB. */
  readonly footerBytes: number
  /** Nesting of the stored schema. Default 120, which is also the most, because levels are kept as signed bytes. */
  readonly schemaDepth: number
  /** Nodes in the stored schema. Default 1,000,000. */
  readonly schemaFields: number
  /** Size of one page after decompression. Default 1.25 GiB. */
  readonly pageBytes: number
  /** Level entries of one leaf in one row. Default 2^28. */
  readonly rowValues: number
  /** Decoded size of one row. Default 2^31 - 1. */
  readonly rowBytes: number
  /** Values that one file claims, over all columns. Nulls, lists and structs count too. Default: no limit. */
  readonly fileValues: number
  /** Decompressed size of all the pages that one run of a scan takes from one file. Default: no limit. */
  readonly inflatedBytes: number
  /** Decoded size of what one run of a scan returns, and of what it decodes from one file. Default: no limit. */
  readonly scanBytes: number
  /** Nesting of the objects and arrays in a variant. Default 512. */
  readonly variantDepth: number
  /** Nesting of a filter. Default 256. */
  readonly predicateDepth: number
  /** Memory that one query holds for its groups, or for the rows that it sorts, on each thread. Default 1 GiB. */
  readonly queryBytes: number
}

export const DEFAULT_LIMITS: Limits = {
  footerBytes: 2 ** 29,
  schemaDepth: 120,
  schemaFields: 1_000_000,
  pageBytes: 2 ** 30 + 2 ** 28,
  rowValues: 2 ** 28,
  rowBytes: 2 ** 31 - 1,
  fileValues: Number.POSITIVE_INFINITY,
  inflatedBytes: Number.POSITIVE_INFINITY,
  scanBytes: Number.POSITIVE_INFINITY,
  variantDepth: 512,
  predicateDepth: 256,
  queryBytes: 2 ** 30,
}

/** A preset for files from strangers: it bounds the memory and the time that any one file can take. */
export const UNTRUSTED_LIMITS: Limits = {
  footerBytes: 2 ** 23,
  schemaDepth: 48,
  schemaFields: 20_000,
  pageBytes: 2 ** 25,
  rowValues: 2 ** 20,
  rowBytes: 2 ** 25,
  fileValues: 2 ** 20,
  inflatedBytes: 2 ** 26,
  scanBytes: 2 ** 26,
  variantDepth: 64,
  predicateDepth: 64,
  queryBytes: 2 ** 27,
}

/** Checks a caller's limits and fills in the defaults. */
export function resolveLimits(given: Partial<Limits> | undefined): Limits {
  if (!given) return DEFAULT_LIMITS
  const limits = { ...DEFAULT_LIMITS }
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(limits, name)) {
      throw badQuery(`Unknown limit "${name}"; the limits are ${Object.keys(limits).join(', ')}`)
    }
    if (value === undefined) continue
    if (typeof value !== 'number' || !(value >= 0)) throw badQuery(`limits.${name} must be a number, 0 or more`)
    limits[name as keyof Limits] = value
  }
  if (limits.schemaDepth > DEFAULT_LIMITS.schemaDepth) {
    throw badQuery(`limits.schemaDepth can be at most ${DEFAULT_LIMITS.schemaDepth}`)
  }
  return limits
}

/** Refuses a `value` above the limit. `what` names the quantity, as in "The footer's size". */
export function checkLimit(limits: Limits, name: keyof Limits, value: number, what: string): void {
  if (value > limits[name]) throw overLimit(name, limits[name], value, what)
}

export function overLimit(name: keyof Limits, limit: number, value: number, what: string): ParquetError {
  return new ParquetError('LIMIT', `${what} is ${value}, over the limit of ${limit} set by limits.${name}`)
}
