// Which delete files apply to a data file, and which of its rows they delete.
import { corrupt } from '../../common/errors.ts'
import { stepsOf } from '../../common/field-path.ts'
import { appendRange, type RowRanges } from '../../common/row-ranges.ts'
import { compareScalars } from '../../common/statistics.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import type { RunContext } from '../../scan/provider.ts'
import { leafTypesOf } from '../../schema/build.ts'
import { fetchDeletionVector } from '../encodings/deletion-vector.ts'
import { countOf, decodeText, expectArray, expectCount, expectText } from '../encodings/json.ts'
import type { Constant } from '../rows/constants.ts'
import { loadFile } from '../rows/read-columns.ts'
import type { TableLeaf, TableRequest } from '../table.ts'
import { EqualityKey, FILE_PATH_ID, readPositions } from './delete-files.ts'
import { type ManifestEntry, partitionValueOf } from './manifests.ts'
import type { TableMetadata } from './metadata.ts'
import { entryStatistics, metricOf } from './statistics.ts'

/** Delete files of one data file that are read at once. */
const FILES_AT_ONCE = 8
/** The scope of equality deletes whose spec has no partitions. */
const EVERYWHERE = ''

/** The equality delete files of one scope that match by the same columns. */
interface EqualityGroup {
  readonly ids: readonly number[]
  readonly entries: ManifestEntry[]
  key?: EqualityKey
  /** For each key in the files read so far, the highest sequence number that deletes it. */
  readonly deletedAt: KeyMap
}

export class Deletes {
  readonly #metadata: TableMetadata
  readonly #request: TableRequest
  readonly #leaves: ReadonlyMap<number, TableLeaf>
  /** By the path of their data file. */
  readonly #vectors = new Map<string, ManifestEntry>()
  /** By the path of their data file where the manifest tells that there is only one, else by scope. */
  readonly #positions = new Map<string, ManifestEntry[]>()
  /** By scope, then by their columns. */
  readonly #equality = new Map<string, Map<string, EqualityGroup>>()
  readonly #positionsRead = new SharedLoads<Map<string, number[]>>()
  readonly #keysRead = new SharedLoads<true>()

  constructor(
    entries: readonly ManifestEntry[],
    metadata: TableMetadata,
    leaves: ReadonlyMap<number, TableLeaf>,
    request: TableRequest,
  ) {
    this.#metadata = metadata
    this.#leaves = leaves
    this.#request = request
    for (const entry of entries) {
      if (entry.content === 'vector') {
        const path = expectText(entry.file.referenced_data_file, "A deletion vector's data file")
        if (this.#vectors.has(path)) throw corrupt(`${path} has two deletion vectors`)
        this.#vectors.set(path, entry)
      } else if (entry.content === 'positions') {
        const path = onlyDataFile(entry)
        getOrAdd(this.#positions, path === undefined ? scopeOf(entry) : `file ${path}`, () => []).push(entry)
      } else if (entry.content === 'equality') {
        const ids = expectArray(entry.file.equality_ids, 'equality_ids').map(id => expectCount(id, 'An equality id'))
        if (ids.length === 0) throw corrupt(`${entry.path} names no columns to match by`)
        const isGlobal = entry.spec.every(({ transform }) => transform === 'void')
        const groups = getOrAdd(this.#equality, isGlobal ? EVERYWHERE : scopeOf(entry), () => new Map())
        getOrAdd(groups, ids.join(), () => ({ ids, entries: [], deletedAt: new KeyMap() })).entries.push(entry)
      }
    }
  }

  /** How many of a data file's rows are deleted, where the manifests alone tell. */
  countFor(data: ManifestEntry): number | undefined {
    if (this.#equalityFor(data).length > 0) return undefined
    const vector = this.#vectorFor(data)
    if (vector) return countOf(vector.file.record_count)
    return this.#positionsFor(data).length > 0 ? undefined : 0
  }

  /** `partitionValue` gives the data file's value of a column that it may lack. */
  async rowsOf(
    data: ManifestEntry,
    load: () => Promise<LoadedFile>,
    partitionValue: (leaf: TableLeaf) => Constant | undefined,
    context: RunContext,
  ): Promise<RowRanges> {
    const vector = this.#vectorFor(data)
    // A vector holds the positions of all earlier delete files.
    const parts = await inGroups(vector ? [] : this.#positionsFor(data), async entry => {
      const read = async () => readPositions(await this.#load(entry, context), context)
      return (await this.#positionsRead.get(entry, context, read)).get(data.path) ?? []
    })
    for (const { group, entries } of this.#equalityFor(data)) {
      await inGroups(entries, entry => this.#keysRead.get(entry, context, () => this.#addKeys(group, entry, context)))
      const rows: number[] = []
      let row = 0
      for await (const keys of this.#keyOf(group).read(await load(), partitionValue, context)) {
        for (let i = 0; i < keys.length; i++, row++)
          if (group.deletedAt.get(keys[i]) > data.sequenceNumber) rows.push(row)
      }
      parts.push(rows)
    }
    return unite(vector ? await this.#readVector(vector, context) : [], parts)
  }

  #vectorFor(data: ManifestEntry): ManifestEntry | undefined {
    const vector = this.#vectors.get(data.path)
    return vector && data.sequenceNumber <= vector.sequenceNumber ? vector : undefined
  }

  #positionsFor(data: ManifestEntry): ManifestEntry[] {
    if (this.#positions.size === 0) return []
    const scope = scopeOf(data)
    const ofFile = this.#positions.get(`file ${data.path}`)?.filter(entry => scopeOf(entry) === scope) ?? []
    return [...ofFile, ...(this.#positions.get(scope) ?? [])].filter(
      entry => data.sequenceNumber <= entry.sequenceNumber,
    )
  }

  #equalityFor(data: ManifestEntry): { group: EqualityGroup; entries: ManifestEntry[] }[] {
    if (this.#equality.size === 0) return []
    const groups = [EVERYWHERE, scopeOf(data)].flatMap(scope => [...(this.#equality.get(scope)?.values() ?? [])])
    return groups.flatMap(group => {
      const newer = group.entries.filter(entry => data.sequenceNumber < entry.sequenceNumber)
      const entries = newer.filter(entry => this.#keyOf(group).leaves.every(leaf => mayShareValues(data, entry, leaf)))
      return entries.length > 0 ? [{ group, entries }] : []
    })
  }

  #keyOf(group: EqualityGroup): EqualityKey {
    group.key ??= new EqualityKey(
      group.ids.map(id => {
        const leaf = this.#leaves.get(id) ?? this.#metadata.formerField(id)
        if (leaf && stepsOf(leaf[leaf.length - 1].type).length === 0) return leaf
        throw corrupt(`An equality delete file matches by the field ${id}, which is no plain column of any schema`)
      }),
    )
    return group.key
  }

  async #addKeys(group: EqualityGroup, entry: ManifestEntry, context: RunContext): Promise<true> {
    const file = await this.#load(entry, context)
    // A column that the file lacks would be read as null, and delete the rows that have nulls.
    const stored = new Set(leafTypesOf(file.root).map(({ fieldId }) => fieldId))
    const lacking = group.ids.find(id => !stored.has(id) && !stored.has(undefined))
    if (lacking !== undefined)
      throw corrupt(`The delete file lacks the column with the id ${lacking}`, { file: file.source.name })
    for await (const keys of this.#keyOf(group).read(file, () => undefined, context)) {
      for (const key of keys) group.deletedAt.raise(key, entry.sequenceNumber)
    }
    return true
  }

  #readVector({ path, file }: ManifestEntry, context: RunContext): Promise<RowRanges> {
    const { folder, limits } = this.#request
    const vector = {
      source: folder.file(this.#metadata.relocate(path)),
      offset: expectCount(file.content_offset, "A deletion vector's offset"),
      length: expectCount(file.content_size_in_bytes, "A deletion vector's size"),
      cardinality: expectCount(file.record_count, "A deletion vector's cardinality"),
    }
    return fetchDeletionVector(vector, limits, context)
  }

  #load({ path }: ManifestEntry, context: RunContext): Promise<LoadedFile> {
    const { folder, options, limits } = this.#request
    return loadFile(folder.file(this.#metadata.relocate(path)), options, limits, context)
  }
}

/** Equal for two files just when they have the same spec and partition. */
function scopeOf(entry: ManifestEntry): string {
  const values = entry.spec.map(field => partitionValueOf(entry, field) ?? null)
  return JSON.stringify([entry.specId, ...values.map(value => (value === null ? null : String(value)))])
}

/** The one data file that a position delete file refers to, if its manifest entry shows that. */
function onlyDataFile(entry: ManifestEntry): string | undefined {
  if (typeof entry.file.referenced_data_file === 'string') return entry.file.referenced_data_file
  const [lower, upper] = ['lower_bounds', 'upper_bounds'].map(metric => metricOf(entry, metric, FILE_PATH_ID))
  const isOne = lower instanceof Uint8Array && upper instanceof Uint8Array && compareScalars(lower, upper) === 0
  return isOne ? decodeText(lower) : undefined
}

/** False only if the metrics prove that no value of a column, null included, is in both files. */
function mayShareValues(data: ManifestEntry, deletes: ManifestEntry, leaf: TableLeaf): boolean {
  const [a, b] = [entryStatistics(data, leaf), entryStatistics(deletes, leaf)]
  if ((a.nullCount !== 0 && b.nullCount !== 0) || leaf[leaf.length - 1].type.kind.startsWith('float')) return true
  return [
    [a.max, b.min],
    [b.max, a.min],
  ].every(([max, min]) => max === undefined || min === undefined || compareScalars(max, min) >= 0)
}

/** The rows of `ranges` and of `parts`, which may be in any order and repeat. */
function unite(ranges: RowRanges, parts: readonly (readonly number[])[]): RowRanges {
  const rows = new Float64Array(parts.reduce((sum, part) => sum + part.length, 0))
  if (rows.length === 0) return ranges
  let filled = 0
  for (const part of parts) {
    rows.set(part, filled)
    filled += part.length
  }
  const united: number[] = []
  let at = 0
  for (const row of rows.sort()) {
    for (; ranges[at] <= row; at += 2) appendRange(united, ranges[at], ranges[at + 1])
    appendRange(united, row, row + 1)
  }
  for (; at < ranges.length; at += 2) appendRange(united, ranges[at], ranges[at + 1])
  return united
}

async function inGroups<Result>(
  entries: readonly ManifestEntry[],
  work: (entry: ManifestEntry) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = []
  for (let at = 0; at < entries.length; at += FILES_AT_ONCE) {
    results.push(...(await Promise.all(entries.slice(at, at + FILES_AT_ONCE).map(work))))
  }
  return results
}

function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make())
  return map.get(key) as Value
}

/** Reads each delete file once. Only a success is shared between runs, so that one's cancellation cannot fail another. */
class SharedLoads<Result> {
  readonly #done = new Map<ManifestEntry, Result>()
  readonly #started = new WeakMap<RunContext, Map<ManifestEntry, Promise<Result>>>()

  async get(entry: ManifestEntry, context: RunContext, load: () => Promise<Result>): Promise<Result> {
    const started = this.#started.get(context) ?? new Map<ManifestEntry, Promise<Result>>()
    this.#started.set(context, started)
    const result = this.#done.get(entry) ?? (await getOrAdd(started, entry, load))
    this.#done.set(entry, result)
    return result
  }
}

/** The highest number given for each key. It spreads over several Maps, since one holds at most 2^24 keys. */
class KeyMap {
  readonly #maps = [new Map<unknown, number>()]

  /** -1 for an unknown key. */
  get(key: unknown): number {
    for (let i = this.#maps.length - 1; i >= 0; i--) {
      const number = this.#maps[i].get(key)
      if (number !== undefined) return number
    }
    return -1
  }

  raise(key: unknown, number: number): void {
    if (this.get(key) >= number) return
    if (this.#maps[this.#maps.length - 1].size === 2 ** 23) this.#maps.push(new Map())
    this.#maps[this.#maps.length - 1].set(key, number)
  }
}
