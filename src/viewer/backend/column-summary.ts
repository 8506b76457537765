// Sums up one leaf under a filter: a first aggregate for its counts and range, and a second for its bars.
import type { DataType } from '../../common/data-type.ts'
import { ParquetError } from '../../common/errors.ts'
import { type FieldPath, KEY, stepsOf } from '../../common/field-path.ts'
import { formatCount } from '../../common/quantities.ts'
import type { Dataset } from '../../dataset/dataset.ts'
import type { Scan } from '../../query/scan.ts'
import type { ScanOptions } from '../../scan/options.ts'
import { quoteName } from '../../schema/resolve.ts'
import type { Table } from '../../vectors/table.ts'
import type { Bar, ColumnSummary, DisplayToken, Input, SendProgress } from '../protocol.ts'
import { binsOf } from './bins.ts'
import { cellOf, valueAt } from './values.ts'
import type { ViewedTable } from './viewed-table.ts'

const COMMONEST = 12
const LABEL_CHARACTERS = 80
/** Where a leaf has too many different values to count them all, those of this many rows are counted. */
const SAMPLE_ROWS = 100_000
const COUNT = 'count(*)'

export async function summarizeColumn(
  table: ViewedTable,
  { where, path: steps }: Input<'summarize'>,
  signal: AbortSignal,
  send?: SendProgress,
): Promise<ColumnSummary> {
  const { dataset } = table
  const { type, path, isRepeated, isKey } = leafAt(dataset, steps)
  let passesDone = 0
  const scan = (options?: ScanOptions): Scan => {
    const shareOf = table.shareMeter()
    return dataset.scan({
      where: where || undefined,
      signal,
      onProgress(progress) {
        const share = shareOf(progress)
        void send?.({ share: share === undefined ? undefined : (passesDone + share) / 2 })
      },
      ...options,
    })
  }
  const range = { min: { op: 'min', path }, max: { op: 'max', path } }
  const hasOrder = !isKey && !/^(null|interval|variant|geometry|geography)$/.test(type.kind)
  const totals = await scan().aggregate({
    values: { count: COUNT, present: { op: 'count', path }, ...(hasOrder && range) },
  })
  passesDone = 1
  const [count] = numbersIn(totals, 'count')
  const [present] = isKey ? [count] : numbersIn(totals, 'present')
  const summary = { count, isRepeated, nulls: count - present, bars: [] }
  if (present === 0 || !(hasOrder || isKey)) return summary
  const [min, max] = hasOrder ? [labelsIn(totals, 'min')[0], labelsIn(totals, 'max')[0]] : []

  // NaN and the infinities fit no bin. A filter can leave them out, but only where it tests the leaf's own rows.
  let finite: ScanOptions | undefined
  let extent = totals
  if (
    !isRepeated &&
    type.kind.startsWith('float') &&
    !['min', 'max'].every(end => Number.isFinite(totals.column(end).get(0)))
  ) {
    const name = path.map(quoteName).join('.')
    finite = { where: `${where ? `(${where}) AND ` : ''}${name} > '-Infinity' AND ${name} < 'Infinity'` }
    extent = await scan(finite).aggregate({ values: range })
  }
  const bins = hasOrder ? binsOf(type, extent.column('min'), extent.column('max')) : undefined
  // The first bin overflows if it would start below the least value of the type.
  const groups =
    bins &&
    (await scan(finite)
      .aggregate({ by: { key: { ...bins.term, path } }, values: { count: COUNT } })
      .catch(ignoreLimit))
  if (!groups) return { ...summary, min, max, ...(await commonest(scan, { op: isKey ? 'key' : 'column', path })) }
  const bars = bins.barsOf(groups.column('key'), numbersIn(groups, 'count'))
  const outside = present - bars.reduce((sum, bar) => sum + bar.count, 0)
  if (outside > 0) bars.push({ label: [['null', 'NaN or infinite']], count: outside })
  return { ...summary, min, max, caption: bins.caption, bars }
}

async function commonest(
  scan: (options?: ScanOptions) => Scan,
  key: { op: string; path: FieldPath },
): Promise<{ caption: string; bars: Bar[] }> {
  const count = (options?: ScanOptions): Promise<Table> =>
    scan(options).aggregate({
      by: { key },
      values: { n: COUNT },
      orderBy: 'n DESC, key',
      // One more, in case null is among them.
      limit: COMMONEST + 1,
    })
  const all = await count().catch(ignoreLimit)
  const groups = all ?? (await count({ sample: { rows: SAMPLE_ROWS, seed: 1 } }))
  const caption = all ? 'Commonest values' : `Commonest values in a sample of ${formatCount(SAMPLE_ROWS)} rows`
  const counts = numbersIn(groups, 'n')
  const bars = labelsIn(groups, 'key').map((label, i) => ({ label, count: counts[i] }))
  return { caption, bars: bars.filter(({ label }) => label[0][0] !== 'null').slice(0, COMMONEST) }
}

function ignoreLimit(error: unknown): undefined {
  if (error instanceof ParquetError && error.code === 'LIMIT') return undefined
  throw error
}

/** Follows exact steps, and gives the path that a query uses, in which lists and maps are not named. */
function leafAt(
  { schema }: Dataset,
  steps: FieldPath,
): { type: DataType; path: string[]; isRepeated: boolean; isKey: boolean } {
  const leaf = {
    type: { kind: 'struct', fields: schema } as DataType,
    path: [] as string[],
    isRepeated: false,
    isKey: false,
  }
  for (const step of steps) {
    if (leaf.type.kind === 'struct') leaf.path.push(step)
    else leaf.isRepeated = true
    leaf.isKey ||= leaf.type.kind === 'map' && step === KEY
    leaf.type = stepsOf(leaf.type).find(([name]) => name === step)?.[1].type ?? { kind: 'null' }
  }
  return leaf
}

function numbersIn(table: Table, name: string): number[] {
  return table.column(name).toArray({ int64: 'number' }) as number[]
}

function labelsIn(table: Table, name: string): (readonly DisplayToken[])[] {
  return table
    .column(name)
    .chunks.flatMap(chunk =>
      Array.from({ length: chunk.length }, (_, row) => cellOf(valueAt(chunk, row), LABEL_CHARACTERS).tokens),
    )
}
