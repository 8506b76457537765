import type { Path } from '../schema/resolve.ts'
import type { OrderBy } from './options.ts'

/**
 * Text such as 'origin', 'day(at)' or 'sum(items.price)', or the same as data for names that come from users.
 * Keys: a path; year, month, day, hour, minute (each floors in UTC and keeps the type); bin(x, width); key(map).
 * Values: count(*), count, countDistinct, sum, avg, min, max.
 */
export type Term =
  | string
  | {
      /** The function's name. A key that is the column itself has the op 'column'. */
      op: string
      /** The column. `count` without one counts rows. */
      path?: Path
      /** The width of the bins of `bin`. */
      width?: number
    }

/**
 * As SQL's GROUP BY. Null is a group; nulls are left out of values; with no `by` there is exactly one row.
 * Where paths pass through a list or map, its items are what is counted, as after UNNEST: all such paths must lie on
 * one chain of lists, other columns repeat for each item, and the scan's `where` has chosen whole rows before.
 * Counts are int64; sums are int64 (uint64 for it), decimal with the column's scale, or float64; avg is float64.
 * Overflow is an error.
 */
export interface AggregateOptions {
  /** The keys of the groups, as result columns by name. In the array form, each is named by its text. */
  by?: readonly string[] | Readonly<Record<string, Term>>
  /** What to compute for each group, as result columns by name. */
  values?: Readonly<Record<string, Term>>
  /** By the result's names. The keys, ascending, break ties and are the default. */
  orderBy?: OrderBy
  /** Groups to leave out, after ordering. Default 0. */
  offset?: number
  /** The most groups to return. Default: all. */
  limit?: number
}
