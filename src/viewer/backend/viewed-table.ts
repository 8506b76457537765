import type { Dataset } from '../../dataset/dataset.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import type { FileProvider } from '../../dataset/provider.ts'
import { internalsOf, type Scan, type ScanInternals } from '../../query/scan.ts'
import type { ScanOptions } from '../../scan/options.ts'
import type { Partition } from '../../scan/provider.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { RowQuery, SendProgress } from '../protocol.ts'
import { firstAtLeast, mapConcurrently } from './arrays.ts'
import { FetchedRanges } from './fetched-ranges.ts'

const FOOTERS_AT_ONCE = 16

export interface PlacedPartition {
  readonly partition: Partition
  readonly file: string
  readonly isRemote: boolean
  /** The row number of its first row. */
  readonly start: number
}

interface FilePartitions {
  /** Where each partition starts among the file's stored rows. */
  readonly firstRows: readonly number[]
  readonly partitions: readonly PlacedPartition[]
}

/** A file, folder or table with all its footers read. Row numbers count its rows from 0, deleted ones left out. */
export class ViewedTable {
  readonly dataset: Dataset
  /** The row groups that have rows. */
  readonly partitions: PlacedPartition[] = []
  /** Set where a file is viewed by itself. */
  file: LoadedFile | undefined
  numRows = 0
  readonly #fetched = new FetchedRanges()
  readonly #files = new Map<string, FilePartitions>()
  readonly #rowNumber: string
  readonly #fileName: string

  constructor(dataset: Dataset) {
    const unusedName = (name: string): string =>
      dataset.schema.some(field => field.name === name) ? unusedName(`${name}_`) : name
    this.dataset = dataset
    this.#rowNumber = unusedName('row')
    this.#fileName = unusedName('file')
  }

  static async load(dataset: Dataset, isFile: boolean, signal: AbortSignal, send?: SendProgress): Promise<ViewedTable> {
    const table = new ViewedTable(dataset)
    const { provider } = internalsOf(dataset.scan()) as ScanInternals
    const { members } = provider
    let loaded = 0
    await withRunScope(signal, async scope => {
      const partitions = await mapConcurrently(members, FOOTERS_AT_ONCE, async member => {
        await scope.yieldIfBusy()
        void send?.({ share: loaded++ / members.length })
        return member.partitions(scope)
      })
      for (const [i, { name: file, remote: isRemote = false }] of members.entries()) {
        const placed = partitions[i].map(partition => {
          table.numRows += partition.numRows
          return { partition, file, isRemote, start: table.numRows - partition.numRows }
        })
        table.#files.set(file, { firstRows: partitions[i].map(({ firstRow }) => firstRow), partitions: placed })
        for (const each of placed) table.partitions.push(each)
      }
      const { files } = provider as FileProvider
      for (const { source } of files) if (source.remote) table.#fetched.attach(source)
      if (isFile) table.file = await files[0].load(scope)
    })
    return table
  }

  /** A scan whose batches `rowNumbersOf` turns into the numbers of the query's rows. */
  scanRowNumbers({ where, sort }: RowQuery, options: ScanOptions): Scan {
    return this.dataset.scan({
      columns: [],
      where: where || undefined,
      orderBy: sort && [sort],
      rowNumber: this.#rowNumber,
      fileName: this.file ? undefined : this.#fileName,
      dictionaries: 'keep',
      ...options,
    })
  }

  /**
   * Makes a function that turns one scan's progress into the share that is done. A scan counts bytes as it requests them,
   * so those in flight are taken off. Some of those may be another scan's, so the share is kept from falling.
   */
  shareMeter(): (progress: { bytes: number; totalBytes?: number }) => number | undefined {
    let arrived = 0
    return ({ bytes, totalBytes }) => {
      arrived = Math.max(arrived, bytes - this.#fetched.pendingBytes)
      return totalBytes && arrived / totalBytes
    }
  }

  rowNumbersOf(batch: Batch): number[] {
    const rows = batch.column(this.#rowNumber).toArray({ int64: 'number' }) as number[]
    if (this.file) return rows
    const names = batch.column(this.#fileName).toArray() as string[]
    // A scan numbers the rows of each file by themselves, and counts the deleted ones.
    return rows.map((stored, i) => {
      const { firstRows, partitions } = this.#files.get(names[i]) as FilePartitions
      const { partition, start } = partitions[firstAtLeast(firstRows, stored + 1) - 1]
      const row = stored - partition.firstRow
      return start + (partition.deleted?.liveBefore(row) ?? row)
    })
  }
}
