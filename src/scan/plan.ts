import type { Field, VariantType } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { type Leaf, leavesOf, pathKey } from '../common/field-path.ts'
import { coversVariant, fullPathsOf } from '../common/variant-paths.ts'
import { bindFilter } from '../filter/bind.ts'
import { type Filter, filterPaths } from '../filter/filter.ts'
import { projectFields } from '../schema/project.ts'
import { resolvePath } from '../schema/resolve.ts'
import { type Consumer, checkScanOptions, type ScanOptions } from './options.ts'
import type { Partition, Provider, ReadOptions } from './provider.ts'

const BATCH_ROWS = 65_536
const BATCH_BYTES = 2 ** 25
/** Keeps row positions within a batch, times any value's width, inside 32 bits. */
const MAX_BATCH_ROWS = 2 ** 26

/** A scan's options, checked, bound to the provider's schema and with defaults filled in. Planning reads nothing. */
export interface ScanPlan {
  readonly provider: Provider
  /** The selected fields. */
  readonly fields: readonly Field[]
  /** The selected fields, then the row number and the file name if they are asked for. */
  readonly schema: readonly Field[]
  readonly rowNumber: boolean
  readonly fileName: boolean
  readonly filter: Filter | undefined
  /** The options that src/query carries out, if any is set. A `Run` and the reports of this folder ignore them. */
  readonly query?: Pick<ScanOptions, 'orderBy' | 'sample' | 'fullBatches'>
  readonly offset: number
  readonly limit: number
  readonly batchRows: number
  readonly batchBytes: number
  readonly read: ReadOptions
  readonly workers: NonNullable<ScanOptions['workers']>
  readonly transfer: NonNullable<ScanOptions['transfer']>
  readonly consumer: Consumer
  readonly signal: AbortSignal | undefined
  readonly onProgress: ScanOptions['onProgress']
  /** The consumer also takes a MaskedBatch, which saves picking out the rows where many pass the filter. */
  readonly takesMask?: boolean
  /** Asked once for each partition whose rows all pass. True means that it has dealt with them, and none is read. */
  readonly answer?: (partition: Partition) => Promise<boolean>
}

export function planScan(provider: Provider, options: ScanOptions): ScanPlan {
  checkScanOptions(options)
  const { columns, where, rowNumber, fileName, orderBy, sample, fullBatches } = options
  const all = provider.schema
  const fields = columns
    ? projectFields(
        all,
        columns.map(path => resolvePath(all, path)),
      )
    : all
  let schema = fields
  for (const [name, kind] of [
    [rowNumber, 'int64'],
    [fileName, 'string'],
  ] as const) {
    if (name === undefined) continue
    if (schema.some(field => field.name === name))
      throw badQuery(`The extra column "${name}" has the name of another column`)
    schema = [...schema, { name, type: { kind }, nullable: false }]
  }
  return {
    provider,
    fields,
    schema,
    rowNumber: rowNumber !== undefined,
    fileName: fileName !== undefined,
    filter: where === undefined || where === '' ? undefined : bindFilter(where, all, provider.limits),
    query: orderBy?.length || sample || fullBatches ? { orderBy, sample, fullBatches } : undefined,
    offset: options.limit === 0 ? 0 : (options.offset ?? 0),
    limit: options.limit ?? Number.POSITIVE_INFINITY,
    batchRows: Math.min(options.batchRows ?? BATCH_ROWS, MAX_BATCH_ROWS),
    batchBytes: options.batchBytes ?? BATCH_BYTES,
    read: {
      dictionaries: options.dictionaries ?? 'expand',
      structLayout: options.structLayout ?? 'aligned',
      engine: options.engine ?? 'vectorized',
      pruning: options.pruning ?? true,
    },
    workers: options.workers ?? 0,
    transfer: options.transfer ?? 'auto',
    consumer: 'caller',
    signal: options.signal,
    onProgress: options.onProgress,
  }
}

/** How the leaves of a scan divide between the two steps of late materialisation. */
export interface Phases {
  /** What the filter needs, read for every row that may pass. */
  readonly early: readonly Field[]
  /** Names of the early fields that hold a selected leaf. */
  readonly reused: ReadonlySet<string>
  /** The other selected leaves, read for the rows that pass. */
  readonly late: readonly Field[]
  /** Every leaf that is read. */
  readonly all: readonly Field[]
}

export function phasesOf({ provider, fields }: ScanPlan, filter: Filter | undefined): Phases {
  if (!filter) return { early: [], reused: new Set(), late: fields, all: fields }
  const early = projectFields(provider.schema, filterPaths(filter))
  const earlyTypes = new Map(leavesOf(early).map(({ path, field }) => [pathKey(path), field.type]))
  // A variant that the filter reads only in part is read again.
  const isEarly = ({ path, field: { type } }: Leaf): boolean => {
    const held = earlyTypes.get(pathKey(path))
    return held?.kind === 'variant' ? coversVariant(held, type as VariantType) : held !== undefined
  }
  const touched = new Set(early.map(field => field.name))
  const reused = new Set<string>()
  const latePaths = fields.flatMap(field => {
    if (!touched.has(field.name)) return [[field.name]]
    const leaves = leavesOf([field])
    const rest = leaves.filter(leaf => !isEarly(leaf)).map(({ path }) => path)
    if (rest.length < leaves.length) reused.add(field.name)
    return rest
  })
  const late = projectFields(fields, latePaths)
  const all = projectFields(provider.schema, fullPathsOf([...early, ...late]))
  return { early, reused, late, all }
}

/** The filter as it stands, which `narrow` replaces, and the phases that follow from it. */
export interface ActiveFilter {
  readonly filter: Filter | undefined
  readonly phases: Phases
}
