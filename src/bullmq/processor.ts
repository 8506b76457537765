import { badQuery, ParquetError } from '../common/errors.ts'
import { openSplit } from '../open.ts'
import type { Split } from '../scan/parallelism.ts'
import type { Scan } from '../scan/scan.ts'
import type { OpenSplitOptions } from '../splits/open-split.ts'
import { failure, success } from './outcome.ts'

/** What is used of BullMQ's Job. */
export interface SplitJob {
  readonly data: { readonly split: Split; readonly index: number; readonly params?: unknown }
}

/** May run more than once for a split, so it should only compute. Its result is anything that can be cloned. */
export type MapFunction<Row = Record<string, unknown>> = (
  scan: Scan<Row>,
  job: { readonly index: number; readonly params: unknown },
) => unknown

/** Another attempt may go better after these. Any other ParquetError would come again, so it ends the run at once. */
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
