// A table's files as the members of a scan.
import { describeType, type Field } from '../common/data-type.ts'
import { corrupt, locate, ParquetError } from '../common/errors.ts'
import type { FieldPath } from '../common/field-path.ts'
import type { StatisticsLookup } from '../common/statistics.ts'
import { ParquetFile } from '../dataset/file.ts'
import { FileProvider } from '../dataset/provider.ts'
import type { TableInfo } from '../dataset/table-info.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Member, Partition, RunContext } from '../scan/provider.ts'
import { judgeUnder } from '../scan/prune.ts'
import { type CountingProvider, countRun } from '../scan/run.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { tablePartitions } from './rows/table-partitions.ts'
import {
  leafAt,
  plainFields,
  type TableField,
  type TableFile,
  type TableLeaf,
  type TableRequest,
  type TableState,
} from './table.ts'

/** What the members of one table share. */
interface Shared {
  readonly title: string
  readonly fields: readonly TableField[]
  readonly schema: readonly Field[]
  /** The table's leaf at a path of `schema`, if the log's values for it are of the type that it is read as. */
  leafAt(path: FieldPath): TableLeaf | undefined
}

export class TableProvider extends FileProvider implements CountingProvider {
  override readonly table: TableInfo
  readonly #state: TableState
  readonly #location: string

  /** `title` is what errors call the table. */
  constructor(state: TableState, { folder, options, limits }: TableRequest, title: string) {
    const { fields } = state
    const schema = options.schema ?? plainFields(fields)
    const shared = { title, fields, schema, leafAt: leafFinder(fields, schema) }
    const files: ParquetFile[] = []
    for (const { source } of state.files) files.push(new ParquetFile(source, options, limits, files[0]))
    const members = state.files.map((file, i) => new TableMember(file, files[i], shared))
    super(files, schema, members, limits, options)
    this.table = state.info
    this.#state = state
    this.#location = folder.root.location
  }

  /** Files whose rows all pass are counted from the log, and only the others are opened. */
  readonly count = async (plan: ScanPlan): Promise<number> => {
    const { filter, offset, limit } = plan
    const members: Member[] = []
    let known = 0
    await withRunScope(plan.signal, async scope => {
      for (const member of this.members) {
        const verdict = await judgeUnder(plan, filter, member)
        const rows = verdict === 'all' && plan.read.pruning ? member.numRows : undefined
        if (rows !== undefined) known += rows
        else if (verdict !== 'none') members.push(member)
        await scope.yieldIfBusy()
      }
    })
    const rest = { ...plan, provider: { ...this, members }, offset: 0, limit: Math.max(0, offset + limit - known) }
    return Math.min(limit, Math.max(0, known + (await countRun(rest)) - offset))
  }

  /** A table never changes a data file, so its log tells the rows without any file being opened. */
  override async versions(): Promise<unknown> {
    return [this.#location, this.files[0]?.source.identity, this.#state.key(), this.#state.fields]
  }
}

/** Puts the table's name in front of an error's reason. */
export function inTable(error: unknown, title: string): ParquetError {
  const { code, reason, location, cause } = locate(error, {})
  return new ParquetError(code, `${title}: ${reason}`, location, cause === undefined ? {} : { cause })
}

function leafFinder(fields: readonly TableField[], schema: readonly Field[]): Shared['leafAt'] {
  // A filter asks of every file with the same path objects.
  const found = new WeakMap<FieldPath, TableLeaf | undefined>()
  const typeName = (leaf?: TableLeaf) => leaf && describeType(leaf[leaf.length - 1].type)
  return path => {
    if (!found.has(path)) {
      const leaf = leafAt(fields, path)
      found.set(path, typeName(leaf) === typeName(leafAt(schema, path)) ? leaf : undefined)
    }
    return found.get(path)
  }
}

class TableMember implements Member {
  readonly name: string
  readonly remote: boolean
  readonly #entry: TableFile
  readonly #file: ParquetFile
  readonly #shared: Shared
  #partitions: readonly Partition[] | undefined

  constructor(entry: TableFile, file: ParquetFile, shared: Shared) {
    this.name = file.source.name
    this.remote = file.source.remote
    this.#entry = entry
    this.#file = file
    this.#shared = shared
  }

  readonly isWarm = (): boolean | undefined => this.#file.source.isWarm

  get numRows(): number | undefined {
    const { storedRows, deletedCount } = this.#entry
    if (storedRows === undefined || deletedCount === undefined || deletedCount > storedRows) return undefined
    return storedRows - deletedCount
  }

  get statistics(): () => Promise<StatisticsLookup> {
    return async () => path => {
      try {
        const leaf = this.#shared.leafAt(path)
        return leaf && this.#entry.statistics(leaf)
      } catch (error) {
        throw this.#failure(error)
      }
    }
  }

  get probes(): Member['probes'] {
    return path => {
      const leaf = this.#shared.leafAt(path)
      return leaf && this.#entry.probe?.(leaf)
    }
  }

  async partitions(context: RunContext): Promise<readonly Partition[]> {
    if (this.#partitions) return this.#partitions
    const entry = this.#entry
    const { fields, schema } = this.#shared
    try {
      const loading = this.#file.load(context)
      const [file, deleted] = await Promise.all([loading, entry.deletedRows(context, () => loading)])
      const { numRows } = file.footer
      if ((entry.storedRows ?? numRows) !== numRows) {
        throw corrupt(`The file has ${numRows} rows, but the table says ${entry.storedRows}`)
      }
      this.#partitions ??= tablePartitions(file, { fields, partitionValues: entry.partitionValues(), deleted }, schema)
      return this.#partitions
    } catch (error) {
      context.signal.throwIfAborted()
      throw this.#failure(error)
    }
  }

  #failure(error: unknown): ParquetError {
    return inTable(locate(error, { file: this.name }), this.#shared.title)
  }
}
