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
  readonly #shared: Shared
  readonly #location: unknown
  readonly #candidates = new WeakMap<Filter, readonly Member[]>()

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
    const members: TableMember[] = []
    for (const entry of state.files) {
      const count = fileCountOf(entry)
      for (let index = 0; index < count; index++) members.push(new TableMember(entry, index, shared))
    }
    super(used, schema, members, limits, options)
    this.table = state.info
    this.#state = state
    this.#members = members
    this.#shared = shared
    // The identity of a file, be it there or not, tells one S3 endpoint from another.
    this.#location = [folder.root.location, folder.root.file('log').identity]
  }

  override get files(): readonly ParquetFile[] {
    return this.#members.map(member => member.file)
  }

  readonly candidates = async (members: readonly Member[], filter: Filter): Promise<readonly Member[]> => {
    if (members !== this.members) return members
    await loadFiltersFor(filter)
    const left = this.#candidates.get(filter) ?? this.#outsideRuledOutGroups(filter)
    this.#candidates.set(filter, left)
    return left
  }

  #outsideRuledOutGroups(filter: Filter): Member[] {
    const left: Member[] = []
    let start = 0
    for (const entry of this.#state.files) {
      const end = start + fileCountOf(entry)
      const isRuledOut = isGroup(entry) && this.#shared.rulesOut(entry, filter)
      if (!isRuledOut) for (let at = start; at < end; at++) left.push(this.#members[at])
      start = end
    }
    return left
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

function isGroup(entry: TableFile | FileGroup): entry is FileGroup {
  return 'fileCount' in entry
}

function fileCountOf(entry: TableFile | FileGroup): number {
  return isGroup(entry) ? entry.fileCount : 1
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
  // A group's files are neighbours, so most questions repeat the one before.
  let lastGroup: FileGroup
  let lastFilter: Filter | undefined
  let isRuledOut = false
  const statistics = byPath(leafAt, leaf => lastGroup.statistics(leaf))
  const probes = byPath(leafAt, leaf => lastGroup.probe(leaf))
  return (group, filter) => {
    if (group === lastGroup && filter === lastFilter) return isRuledOut
    lastGroup = group
    lastFilter = undefined
    isRuledOut = judge(filter, statistics, probes) === 'none'
    lastFilter = filter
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

class TableMember implements Member {
  /** The file's entry in the log, or its group until the entry is needed. */
  #known: TableFile | FileGroup
  /** Its position in that group. */
  readonly #index: number
  readonly #shared: Shared
  #file: ParquetFile | undefined
  #partitions: readonly Partition[] | undefined

  constructor(known: TableFile | FileGroup, index: number, shared: Shared) {
    this.#known = known
    this.#index = index
    this.#shared = shared
  }

  get #entry(): TableFile {
    try {
      if (isGroup(this.#known)) this.#known = this.#known.files()[this.#index]
      return this.#known
    } catch (error) {
      throw inTable(error, this.#shared.title)
    }
  }

  get file(): ParquetFile {
    this.#file ??= this.#shared.fileOf(this.#entry.source)
    return this.#file
  }

  get name(): string {
    return this.#entry.source.name
  }

  get remote(): boolean {
    const { remote, isDownloaded } = this.#entry.source
    return remote && !isDownloaded
  }

  get isWarm(): Member['isWarm'] {
    return () => this.#entry.source.isWarm
  }

  get numRows(): number | undefined {
    const { storedRows, deletedCount } = this.#entry
    if (storedRows === undefined || deletedCount === undefined || deletedCount > storedRows) return undefined
    return storedRows - deletedCount
  }

  get statistics(): NonNullable<Member['statistics']> {
    return async filter => {
      const { leafAt, rulesOut } = this.#shared
      const known = this.#known
      if (filter && isGroup(known)) {
        await loadFiltersFor(filter)
        if (rulesOut(known, filter)) return byPath(leafAt, leaf => known.statistics(leaf))
      }
      const entry = this.#entry
      return byPath(leafAt, leaf => {
        try {
          return entry.statistics(leaf)
        } catch (error) {
          throw this.#failure(error)
        }
      })
    }
  }

  /** They are used after `statistics`, which has read the entry unless the group is ruled out. */
  get probes(): Member['probes'] {
    return byPath(this.#shared.leafAt, leaf => this.#known.probe?.(leaf))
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

  #failure(error: unknown): ParquetError {
    return inTable(locate(error, { file: this.name }), this.#shared.title)
  }
}
