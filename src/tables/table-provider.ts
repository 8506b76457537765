// A table's files as the members of a scan.
import { describeType, type Field } from '../common/data-type.ts'
import { corrupt, locate, ParquetError } from '../common/errors.ts'
import type { FieldPath } from '../common/field-path.ts'
import { ParquetFile } from '../dataset/file.ts'
import { FileProvider } from '../dataset/provider.ts'
import type { TableInfo } from '../dataset/table-info.ts'
import type { Filter } from '../filter/filter.ts'
import { judge } from '../filter/judge.ts'
import type { FileSource } from '../io/source.ts'
import type { ScanPlan } from '../scan/plan.ts'
import type { Member, Partition, RunContext } from '../scan/provider.ts'
import { candidatesOf, judgeUnder, loadFiltersFor } from '../scan/prune.ts'
import { type CountingProvider, countRun } from '../scan/run.ts'
import { withRunScope } from '../scan/run-scope.ts'
import { tablePartitions } from './rows/table-partitions.ts'
import {
  type FileGroup,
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
  fileOf(source: FileSource): ParquetFile
  /** Whether a group's summary shows that no row passes. The code for the filter must have been loaded. */
  rulesOut(group: FileGroup, filter: Filter): boolean
}

export class TableProvider extends FileProvider implements CountingProvider {
  override readonly table: TableInfo
  readonly #state: TableState
  readonly #members: readonly TableMember[]
  readonly #location: unknown

  /** `title` is what errors call the table. */
  constructor(state: TableState, { folder, options, limits }: TableRequest, title: string) {
    const { fields } = state
    const schema = options.schema ?? plainFields(fields)
    const leafAt = leafFinder(fields, schema)
    const used: ParquetFile[] = []
    const fileOf = (source: FileSource): ParquetFile => {
      const file = new ParquetFile(source, options, limits, used[0])
      used.push(file)
      return file
    }
    const shared = { title, fields, schema, leafAt, fileOf, rulesOut: groupJudge(leafAt) }
    const members = state.files.map(file => new TableMember(file, shared))
    super(used, schema, members, limits, options)
    this.table = state.info
    this.#state = state
    this.#members = members
    // The identity of a file, be it there or not, tells one S3 endpoint from another.
    this.#location = [folder.root.location, folder.root.file('log').identity]
  }

  override get files(): readonly ParquetFile[] {
    return this.#members.map(member => member.file)
  }

  readonly candidates = async (members: readonly Member[], filter: Filter): Promise<readonly Member[]> => {
    await loadFiltersFor(filter)
    return members.filter(member => !(member instanceof TableMember && member.isRuledOutWithGroup(filter)))
  }

  /** Files whose rows all pass are counted from the log, and only the others are opened. */
  readonly count = async (plan: ScanPlan): Promise<number> => {
    const { filter, offset, limit } = plan
    const members: Member[] = []
    let known = 0
    await withRunScope(plan.signal, async scope => {
      for (const member of await candidatesOf(plan)) {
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
    return [this.#location, this.#state.key(), this.#state.fields]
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

function groupJudge(leafAt: Shared['leafAt']): Shared['rulesOut'] {
  const known = new WeakMap<Filter, Map<FileGroup, boolean>>()
  // A group's files are neighbours, so most questions repeat the one before.
  let last: { group: FileGroup; filter: Filter; isRuledOut: boolean } | undefined
  return (group, filter) => {
    if (last?.group === group && last.filter === filter) return last.isRuledOut
    const verdicts = known.get(filter) ?? new Map<FileGroup, boolean>()
    const isRuledOut =
      verdicts.get(group) ?? judge(filter, byPath(leafAt, group.statistics), byPath(leafAt, group.probe)) === 'none'
    known.set(filter, verdicts.set(group, isRuledOut))
    last = { group, filter, isRuledOut }
    return isRuledOut
  }
}

/** Turns a lookup by the table's leaves into one by paths. */
function byPath<Known>(
  leafAt: Shared['leafAt'],
  lookup: (leaf: TableLeaf) => Known | undefined,
): (path: FieldPath) => Known | undefined {
  return path => {
    const leaf = leafAt(path)
    return leaf && lookup(leaf)
  }
}

/** Nothing is asked of the entry before it is needed, since that may read a part of the log. */
class TableMember implements Member {
  readonly #entry: TableFile
  readonly #shared: Shared
  #file: ParquetFile | undefined
  #partitions: readonly Partition[] | undefined

  constructor(entry: TableFile, shared: Shared) {
    this.#entry = entry
    this.#shared = shared
  }

  get #source(): FileSource {
    try {
      return this.#entry.source
    } catch (error) {
      throw inTable(error, this.#shared.title)
    }
  }

  get file(): ParquetFile {
    this.#file ??= this.#shared.fileOf(this.#source)
    return this.#file
  }

  get name(): string {
    return this.#source.name
  }

  get remote(): boolean {
    return this.#source.remote
  }

  get isWarm(): Member['isWarm'] {
    return () => this.#source.isWarm
  }

  get numRows(): number | undefined {
    const [storedRows, deletedCount] = this.#ask(entry => [entry.storedRows, entry.deletedCount])
    if (storedRows === undefined || deletedCount === undefined || deletedCount > storedRows) return undefined
    return storedRows - deletedCount
  }

  isRuledOutWithGroup(filter: Filter): boolean {
    const { group } = this.#entry
    return group !== undefined && this.#shared.rulesOut(group, filter)
  }

  get statistics(): NonNullable<Member['statistics']> {
    return async filter => {
      const { group } = this.#entry
      if (group && filter) {
        await loadFiltersFor(filter)
        if (this.isRuledOutWithGroup(filter)) return byPath(this.#shared.leafAt, group.statistics)
      }
      return byPath(this.#shared.leafAt, leaf => this.#ask(entry => entry.statistics(leaf)))
    }
  }

  get probes(): Member['probes'] {
    return byPath(this.#shared.leafAt, leaf => this.#ask(entry => entry.probe?.(leaf)))
  }

  async partitions(context: RunContext): Promise<readonly Partition[]> {
    if (this.#partitions) return this.#partitions
    const entry = this.#entry
    const { fields, schema } = this.#shared
    try {
      const loading = this.file.load(context)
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

  #ask<Answer>(question: (entry: TableFile) => Answer): Answer {
    try {
      return question(this.#entry)
    } catch (error) {
      throw this.#failure(error)
    }
  }

  #failure(error: unknown): ParquetError {
    return inTable(locate(error, { file: this.name }), this.#shared.title)
  }
}
