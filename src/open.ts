// The public ways to open files. Everything else about workers and splits is loaded on first use.
import { onDemand } from './common/on-demand.ts'
import { type Dataset, datasetOf, openFiles } from './dataset/dataset.ts'
import type { OpenOptions } from './dataset/options.ts'
import type { Source } from './io/source.ts'
import type { Scan } from './query/scan.ts'
import type { Parallelism, Split } from './scan/parallelism.ts'
import type { OpenSplitOptions } from './splits/open-split.ts'

// Planning is apart from the workers, so that `workers: 'auto'` on a small file does not download their script.
const loadWorkerPlanning = /* @__PURE__ */ onDemand('workers', () => import('./workers/worker-plan.ts'))
const loadWorkers = /* @__PURE__ */ onDemand('workers', () => import('./workers/executor.ts'))
const loadSplits = /* @__PURE__ */ onDemand('splits', () => import('./splits/open-split.ts'))

const parallelism: Parallelism = {
  plan: async (plan, scope) => (await loadWorkerPlanning()).planWorkers(plan, scope),
  async executor(plan, scope) {
    const workers = await parallelism.plan(plan, scope)
    return workers && (await loadWorkers()).localExecutor(plan, scope, workers)
  },
  splits: async (...request) => (await loadSplits()).splitsOf(...request),
}

/**
 * Opens one or more Parquet files as one table, and reads the first footer. Nothing needs to be closed.
 * `Row` is the type that scans give to rows. It is taken on trust, and not checked against the schema.
 */
export async function open<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options: OpenOptions = {},
): Promise<Dataset<Row>> {
  const provider = await openFiles(source, options)
  provider.parallelism = parallelism
  return datasetOf(provider)
}

/** Opens the scan of one split. A split holds no headers, credentials or keys, so they are given here. */
export async function openSplit<Row = Record<string, unknown>>(
  split: Split,
  options: OpenSplitOptions = {},
): Promise<Scan<Row>> {
  return (await loadSplits()).scanOfSplit<Row>(split, options, parallelism)
}
