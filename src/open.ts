// The public ways to open files. Everything else about workers and splits is loaded on first use.
import { notLoaded } from './common/lazily.ts'
import { type Dataset, datasetOf, openFiles } from './dataset/dataset.ts'
import type { OpenOptions } from './dataset/options.ts'
import type { Source } from './io/source.ts'
import type { Parallelism, Split } from './scan/parallelism.ts'
import type { Scan } from './scan/scan.ts'
import type { OpenSplitOptions } from './splits/open-split.ts'

const parallelism: Parallelism = {
  plan: async (plan, scope) => (await import('./workers/worker-plan.ts')).planWorkers(plan, scope),
  async executor(plan, scope) {
    const workers = await parallelism.plan(plan, scope)
    return workers && (await import('./workers/executor.ts')).localExecutor(plan, scope, workers)
  },
  splits: async (...request) => (await import('./splits/splits.ts').catch(notLoaded)).splitsOf(...request),
}

/** Opens one or more Parquet files as one table, and reads the first footer. Nothing needs to be closed. */
export async function open(source: Source | readonly Source[], options: OpenOptions = {}): Promise<Dataset> {
  const provider = await openFiles(source, options)
  provider.parallelism = parallelism
  return datasetOf(provider)
}

/** The scan of one split. Headers, credentials and keys are in no split, so they are given here. */
export async function openSplit<Row = Record<string, unknown>>(
  split: Split,
  options: OpenSplitOptions = {},
): Promise<Scan<Row>> {
  return (await import('./splits/open-split.ts').catch(notLoaded)).scanOfSplit<Row>(split, options, parallelism)
}
