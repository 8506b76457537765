// The public ways to open files. Everything else about workers and splits is loaded on first use.

import { warnOfNearbyTable } from '#platform/tables/nearby-table'
import { httpStatusOf } from './common/http-status.ts'
import { resolveLimits } from './common/limits.ts'
import { onDemand } from './common/on-demand.ts'
import { type Dataset, datasetOf, loadDatasetSchemas, openFiles } from './dataset/dataset.ts'
import { checkOpenOptions, type OpenOptions } from './dataset/options.ts'
import type { FileProvider } from './dataset/provider.ts'
import { resolveSources } from './io/resolve.ts'
import type { Source } from './io/source.ts'
import type { TableFound } from './io/table-markers.ts'
import type { Scan } from './query/scan.ts'
import type { Parallelism, Split } from './scan/parallelism.ts'
import type { OpenSplitOptions } from './splits/open-split.ts'

// Planning is apart from the workers, so that `workers: 'auto'` on a small file does not download their script.
const loadWorkerPlanning = /* @__PURE__ */ onDemand('workers', () => import('./workers/worker-plan.ts'))
const loadWorkers = /* @__PURE__ */ onDemand('workers', () => import('./workers/executor.ts'))
const loadTables = /* @__PURE__ */ onDemand('tables', () => import('./tables/open-table.ts'))
const loadSplits = /* @__PURE__ */ onDemand('splits', () => import('./splits/open-split.ts'))

/** What web servers answer for the URL of a folder. */
const FOLDER_STATUSES = [400, 403, 404, 405, 500, 501]

const parallelism: Parallelism = {
  plan: async (plan, scope) => (await loadWorkerPlanning()).planWorkers(plan, scope),
  async executor(plan, scope) {
    const workers = await parallelism.plan(plan, scope)
    return workers && (await loadWorkers()).localExecutor(plan, scope, workers)
  },
  splits: async (...request) => (await loadSplits()).splitsOf(...request),
}

/**
 * Opens Parquet files as one table and reads the first footer, or opens a Delta or Iceberg table and reads its log.
 * Nothing needs to be closed.
 * `Row` is the type that scans give to rows. It is taken on trust, and not checked against the schema.
 */
export async function open<Row = Record<string, unknown>>(
  source: Source | readonly Source[],
  options: OpenOptions = {},
): Promise<Dataset<Row>> {
  const provider = await openProvider(source, options)
  provider.parallelism = parallelism
  return datasetOf(provider)
}

async function openProvider(source: Source | readonly Source[], options: OpenOptions): Promise<FileProvider> {
  checkOpenOptions(options)
  if (options.schema !== undefined) (await loadDatasetSchemas()).checkFields(options.schema, 'schema')
  const limits = resolveLimits(options.limits)
  const [only, ...others] = [source].flat()
  const location = others.length === 0 && (typeof only === 'string' || only instanceof URL) ? only : undefined
  const { format, version, snapshotId, asOf } = options
  const findsTables = format !== 'parquet'
  const isMetadataFile = /\.metadata\.json(\.gz)?($|[?#])/.test(`${location}`)
  if ([version, snapshotId, asOf].some(state => state !== undefined) || (findsTables && (format || isMetadataFile))) {
    return (await loadTables()).openTable(location, options, limits)
  }
  try {
    const files = await resolveSources(source, options, findsTables)
    if (location && findsTables) await warnOfNearbyTable(location, files)
    return await openFiles(files, options, limits)
  } catch (error) {
    // A web server cannot be asked whether a URL is a folder, so one that is no Parquet file is tried as a table.
    const failure = error as TableFound | undefined
    const isNoFile = failure?.code === 'NOT_PARQUET' || FOLDER_STATUSES.includes(httpStatusOf(error))
    const mayBeTable =
      failure?.marker || (isNoFile && /^https?:(?!.*\.(parquet|parq|pq)$)/i.test(failure?.location?.file ?? ''))
    if (!location || !findsTables || !mayBeTable) throw error
    return (await loadTables()).openTable(location, options, limits, failure)
  }
}

/** Opens the scan of one split. A split holds no headers, credentials or keys, so they are given here. */
export async function openSplit<Row = Record<string, unknown>>(
  split: Split,
  options: OpenSplitOptions = {},
): Promise<Scan<Row>> {
  return (await loadSplits()).scanOfSplit<Row>(split, options, parallelism)
}
