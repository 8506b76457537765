import { badQuery, ParquetError } from '../common/errors.ts'
import { openSplit } from '../open.ts'
import type { Scan } from '../query/scan.ts'
import type { Split } from '../scan/parallelism.ts'
import type { OpenSplitOptions } from '../splits/open-split.ts'
import { failure, success } from './outcome.ts'

/** The part of BullMQ's Job that `splitProcessor` reads. */
export interface SplitJob {
  /** The split, its position among the scan's splits, and the `params` given to `mapReduce`. */
  readonly data: { readonly split: Split; readonly index: number; readonly params?: unknown }
}

/** Computes a result, any value that can be cloned, from one split. It may run twice, so it should have no effects. */
export type MapFunction<Row = Record<string, unknown>> = (
  scan: Scan<Row>,
  job: { readonly index: number; readonly params: unknown },
) => unknown

/** The errors worth another attempt. Any other ParquetError would come again, so it ends the run at once. */
const TRANSIENT_CODES = ['IO', 'WORKER']

/** The processor for a BullMQ Worker. `options` hold what no split does: headers, credentials and keys. */
export function splitProcessor<Row = Record<string, unknown>>(
  map: MapFunction<Row>,
  options?: OpenSplitOptions,
): (job: SplitJob) => Promise<unknown> {
  if (typeof map !== 'function') throw badQuery('splitProcessor takes a function of a scan')
  return async ({ data }) => {
    try {
      const scan = await openSplit<Row>(data?.split, options)
      return success(await map(scan, { index: data.index, params: data.params }))
    } catch (error) {
      if (error instanceof ParquetError && !TRANSIENT_CODES.includes(error.code)) return failure(error)
      throw error
    }
  }
}
