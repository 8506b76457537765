import { randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { badQuery, locate, ParquetError } from '../common/errors.ts'
import { untilAborted } from '../io/abort.ts'
import type { Scan } from '../query/scan.ts'
import type { SplitOptions } from '../scan/parallelism.ts'
import { type Outcome, resultOf } from './outcome.ts'
import type { SplitJob } from './processor.ts'

/** The methods of BullMQ's Queue that `mapReduce` calls. */
export interface SplitQueue {
  /** Adds jobs to the queue. */
  addBulk(jobs: { name: string; data: SplitJob['data']; opts: object }[]): Promise<unknown>
  /** Fetches a job as it is stored now. */
  getJob(id: string): Promise<{ finishedOn?: number; returnvalue: unknown; failedReason?: string } | undefined>
  /** Removes a job and its result. */
  remove(id: string): Promise<unknown>
}

/** The queue that `mapReduce` uses, and how it combines the results. */
export interface MapReduceOptions<Result, Total> extends SplitOptions {
  /** A BullMQ Queue whose workers run `splitProcessor`. */
  queue: SplitQueue
  /** Adds one split's result to the total. It is called once for each split, in file order. */
  reduce(total: Total, result: Result, index: number): Total | Promise<Total>
  /** The total before the first split. */
  initial: Total
  /** A value for the map function. It must survive JSON, and is stored in Redis. */
  params?: unknown
  /** How often a job may fail before the run does. Default 3. */
  attempts?: number
  /** Cancels the run, and removes the jobs that are not running. */
  signal?: AbortSignal
  /** Called after each split is reduced, with how many are `done` of the `total`. */
  onProgress?(progress: { done: number; total: number }): void
}

const JOBS_AT_ONCE = 500
const FIRST_POLL_MS = 5
const MAX_POLL_MS = 250
/**
 * How long Redis keeps a finished job that its run left behind. BullMQ removes it when a later job ends in the same
 * way.
 */
const KEEP_SECONDS = 7 * 24 * 3600

/** Adds one job for each split of the scan, and reduces what the workers' map function makes of them. */
export async function mapReduce<Result, Total>(
  scan: Scan<unknown>,
  options: MapReduceOptions<Result, Total>,
): Promise<Total> {
  checkArguments(scan, options)
  const { queue, params, attempts = 3, signal, targetBytes } = options
  signal?.throwIfAborted()
  const splits = await untilAborted(scan.splits({ targetBytes }), signal)
  const run = randomUUID()
  const keep = { age: KEEP_SECONDS }
  const common = { attempts, backoff: { type: 'exponential', delay: 250 }, removeOnComplete: keep, removeOnFail: keep }
  const jobs = splits.map((split, index) => ({
    name: 'intarsia-split',
    data: { split, index, params },
    opts: { ...common, jobId: `${run}-${index}` },
  }))
  const ask = <T>(request: Promise<T>): Promise<T> =>
    untilAborted(
      request.catch(error => Promise.reject(locate(error, {}, 'IO'))),
      signal,
    )

  let total = options.initial
  let done = 0
  try {
    for (let at = 0; at < jobs.length; at += JOBS_AT_ONCE) await ask(queue.addBulk(jobs.slice(at, at + JOBS_AT_ONCE)))
    for (const { opts } of jobs) {
      const outcome = await outcomeOf(() => ask(queue.getJob(opts.jobId)), `split ${done + 1} of ${jobs.length}`)
      total = await options.reduce(total, resultOf(outcome) as Result, done)
      await ask(queue.remove(opts.jobId))
      done++
      options.onProgress?.({ done, total: jobs.length })
    }
    return total
  } finally {
    // Removes the jobs that are left. One that is running cannot be removed, and stays for `KEEP_SECONDS`. The wait is
    // short, since Redis may be down.
    const removed = Promise.allSettled(jobs.slice(done).map(({ opts }) => queue.remove(opts.jobId)))
    await Promise.race([removed, setTimeout(5000, undefined, { ref: false })])
  }
}

/** Polls a job until it has finished. Events are not used, since a trimmed stream or a reconnection can lose them. */
async function outcomeOf(getJob: () => ReturnType<SplitQueue['getJob']>, label: string): Promise<Outcome> {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(2 * pause, MAX_POLL_MS)) {
    const job = await getJob()
    if (!job)
      throw new ParquetError('JOB', `The job for ${label} was removed from the queue before its result was taken`)
    if (job.finishedOn && (job.returnvalue || !job.failedReason)) return job.returnvalue as Outcome
    if (job.finishedOn) throw new ParquetError('JOB', `The job for ${label} failed: ${job.failedReason}`)
    await setTimeout(pause)
  }
}

function checkArguments(
  scan: Scan<unknown>,
  options: Pick<MapReduceOptions<never, never>, 'queue' | 'attempts'> & { reduce: unknown },
): void {
  if (typeof scan?.splits !== 'function') throw badQuery('mapReduce takes a scan, such as dataset.scan()')
  if (typeof options?.queue?.addBulk !== 'function') throw badQuery('The option queue must be a BullMQ Queue')
  if (typeof options.reduce !== 'function') throw badQuery('The option reduce must be a function')
  const { attempts = 1 } = options
  if (!Number.isInteger(attempts) || attempts < 1)
    throw badQuery('The option attempts must be a whole number, 1 or more')
}
