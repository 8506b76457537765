import { loadTable, spillTo } from '#platform/cache/disk'
import { describeType, type Field } from '../common/data-type.ts'
import { badQuery, locate, ParquetError } from '../common/errors.ts'
import { DEFAULT_LIMITS, type Limits, resolveLimits } from '../common/limits.ts'
import { pace } from '../common/next-task.ts'
import { internalsOf, type Scan, type ScanInternals } from '../query/scan.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import type { Table } from '../vectors/table.ts'
import { type CachedTable, cachedTable } from './cached-table.ts'
import { Importer } from './import.ts'
import { firstPathMissing, NodeTree } from './nodes.ts'
import {
  type CacheOptions,
  checkCacheOptions,
  checkImportOptions,
  checkLoadOptions,
  checkPath,
  type ImportOptions,
  type LoadOptions,
} from './options.ts'
import { Origin } from './origin.ts'
import { isCachedProvider } from './provider.ts'
import { scanKey } from './scan-key.ts'
import { type ImportListeners, SharedImport, untilAnyAborted } from './shared-import.ts'
import { type CacheUsage, type Spill, Store } from './store.ts'
import { StoredTable } from './stored-table.ts'

type Batches = Iterable<Batch> | AsyncIterable<Batch>
type StatisticsChoice = NonNullable<ImportOptions['statistics']>

/** Holds decoded batches with their statistics, within a memory budget that all of its tables share. */
export class BatchCache {
  readonly #store: Store
  readonly #options: CacheOptions
  readonly #newSpill: (() => Spill) | undefined
  readonly #tables = new Set<StoredTable>()
  /** The imports that are running, and those whose tables have not been dropped, by scan key. */
  readonly #imports = new Map<string, SharedImport<CachedTable>>()
  readonly #scope = new AbortController()

  /** Creates an empty cache. Throws if `spillDirectory` is given in a browser. */
  constructor(options: CacheOptions) {
    checkCacheOptions(options)
    this.#options = { ...options }
    this.#store = new Store(options.maxBytes)
    this.#newSpill =
      options.spillDirectory === undefined ? undefined : spillTo(options.spillDirectory, this.#store.counts)
  }

  /** A snapshot of the cache's size and counters. */
  get usage(): CacheUsage {
    return { ...this.#store.counts }
  }

  /** Stores a scan's batches, or copies of other batches. The same scan of an unchanged source gives the same table. */
  async import(
    source: Scan<unknown> | Table | Iterable<Batch> | AsyncIterable<Batch>,
    options: ImportOptions = {},
  ): Promise<CachedTable> {
    checkImportOptions(options)
    this.#scope.signal.throwIfAborted()
    options.signal?.throwIfAborted()
    const statistics = options.statistics ?? this.#options.statistics ?? true
    const scan = internalsOf(source)
    if (scan) return this.#importScan(source as Scan<unknown>, scan, statistics, options.signal)
    const { batches, schema } = importSource(source)
    const run = ({ signal }: Required<ImportListeners>) => this.#importBatches(batches, schema, statistics, signal)
    return new SharedImport(run, this.#scope.signal).join([options.signal])
  }

  /** Opens a file that `save` wrote. It reads the statistics now, and each leaf of each batch when a scan needs it. */
  async load(path: string, options: LoadOptions = {}): Promise<CachedTable> {
    checkPath(path, "load()'s first argument")
    checkLoadOptions(options)
    this.#scope.signal.throwIfAborted()
    const table = await loadTable(path, this.#store, resolveLimits(options.limits))
    try {
      this.#scope.signal.throwIfAborted()
      if (options.schema) checkSchema(table.tree.schema, options.schema, path)
    } catch (error) {
      table.drop()
      throw error
    }
    this.#tables.add(table)
    return cachedTable(table, () => this.#drop(table))
  }

  /** Drops every table, ends the imports that are running and removes the spill files. The cache cannot be used again. */
  async dispose(): Promise<void> {
    this.#scope.abort(badQuery('The cache has been disposed of'))
    this.#imports.clear()
    for (const table of this.#tables) this.#drop(table)
  }

  async #importScan(
    scan: Scan<unknown>,
    internals: ScanInternals,
    statistics: StatisticsChoice,
    signal: AbortSignal | undefined,
  ): Promise<CachedTable> {
    const { provider, options } = internals
    const signals = [signal, options.signal]
    const waits = [...signals, this.#scope.signal]
    const identity = await untilAnyAborted(Promise.resolve(provider.identity?.(signal ?? options.signal)), waits)
    const key = scanKey(provider, identity, options, scan.schema, statistics)
    // A dataset keeps the versions that it saw on opening, so they alone do not show that a table is still current.
    if (this.#imports.get(key)?.hasSucceeded) {
      await untilAnyAborted(provider.checkUnchanged?.(signal ?? options.signal) ?? Promise.resolve(), waits)
    }
    let job = this.#imports.get(key)
    if (!job) {
      const forget = (): void => {
        if (this.#imports.get(key) === job) this.#imports.delete(key)
      }
      const run = (listeners: Required<ImportListeners>) => this.#runScan(internals, statistics, listeners, forget)
      job = new SharedImport(run, this.#scope.signal, forget)
      this.#imports.set(key, job)
    }
    return job.join(signals, options.onProgress)
  }

  async #runScan(
    { provider, options, plan }: ScanInternals,
    statistics: StatisticsChoice,
    listeners: Required<ImportListeners>,
    onDrop: () => void,
  ): Promise<CachedTable> {
    const origin = new Origin(provider, options, plan.schema)
    const encrypted = (await provider.encrypted?.()) ?? false
    const ordering = await origin.ordering(listeners.signal)
    // Evicted data cannot be decoded again from another cached table, which may be dropped at any time.
    const source = { limits: provider.limits, origin: isCachedProvider(provider) ? undefined : origin, encrypted }
    const importer = this.#begin(plan.schema, listeners.signal, source, true)
    importer.table.ordering = ordering
    importer.table.values = provider.values
    for await (const batch of origin.batches(listeners)) importer.add(batch, statistics)
    return this.#finish(importer, onDrop)
  }

  async #importBatches(
    batches: Batches,
    schemaIfEmpty: readonly Field[],
    statistics: StatisticsChoice,
    signal: AbortSignal,
  ): Promise<CachedTable> {
    let importer: Importer | undefined
    const begin = (schema: readonly Field[]): Importer => this.#begin(schema, signal, { limits: DEFAULT_LIMITS }, false)
    try {
      for await (const batch of batches) {
        // Refuses what is not a batch, before its schema is believed.
        columnsOf(batch)
        importer ??= begin(batch.schema)
        importer.add(batch, statistics)
        await pace()
      }
    } catch (error) {
      // A run of a scan that was cancelled throws its own signal's reason.
      throw error instanceof DOMException ? error : locate(error, {}, 'IO')
    }
    return this.#finish(importer ?? begin(schemaIfEmpty))
  }

  /** Starts a new table, which is dropped as soon as `signal` says that its import has failed or been cancelled. */
  #begin(
    schema: readonly Field[],
    signal: AbortSignal,
    source: { limits: Limits; origin?: Origin; encrypted?: boolean },
    adopt: boolean,
  ): Importer {
    signal.throwIfAborted()
    const maySpill = !source.encrypted || this.#options.spillDecrypted === true
    const spill = maySpill ? this.#newSpill?.() : undefined
    const table = new StoredTable({ ...source, tree: new NodeTree(schema), store: this.#store, name: 'cache', spill })
    this.#tables.add(table)
    signal.addEventListener('abort', () => this.#drop(table))
    return new Importer(table, this.#store, adopt)
  }

  #finish(importer: Importer, onDrop?: () => void): CachedTable {
    const table = importer.finish()
    return cachedTable(table, () => {
      onDrop?.()
      this.#drop(table)
    })
  }

  #drop(table: StoredTable): void {
    if (this.#tables.delete(table)) table.drop()
  }
}

function importSource(source: unknown): { batches: Batches; schema: readonly Field[] } {
  if (typeof source === 'object' && source !== null) {
    const { batches, schema } = source as Partial<Table>
    if (Array.isArray(batches) && Array.isArray(schema)) return { batches, schema }
    if (Symbol.iterator in source || Symbol.asyncIterator in source) return { batches: source as Batches, schema: [] }
  }
  throw badQuery('import() takes a scan, such as dataset.scan(), a table, or an iterable of batches')
}

function checkSchema(found: readonly Field[], expected: readonly Field[], file: string): void {
  const describe = (field: Field | undefined): string =>
    field ? `${field.name}: ${describeType(field.type)}` : 'no column'
  for (let i = 0; i < Math.max(found.length, expected.length); i++) {
    if (describe(found[i]) === describe(expected[i])) continue
    const reason = `The saved table has ${describe(found[i])} where the given schema has ${describe(expected[i])}`
    throw new ParquetError('BAD_QUERY', reason, { file })
  }
  const path = firstPathMissing(expected, found) ?? firstPathMissing(found, expected)
  if (!path) return
  const reason = 'The saved table has other paths of a variant than the given schema'
  throw new ParquetError('BAD_QUERY', reason, { file, path })
}
