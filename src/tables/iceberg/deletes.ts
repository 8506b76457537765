// Which delete files apply to a data file, and which of its rows they delete.
import { corrupt } from '../../common/errors.ts'
import { stepsOf } from '../../common/field-path.ts'
import { compareScalars, type LeafStatistics } from '../../common/statistics.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import { isFloat } from '../../filter/domain.ts'
import type { RunContext } from '../../scan/provider.ts'
import { leafTypesOf } from '../../schema/build.ts'
import { fetchDeletionVector } from '../encodings/deletion-vector.ts'
import { countOf, decodeText, expectArray, expectCount, expectText } from '../encodings/json.ts'
import type { Constant } from '../rows/constants.ts'
import { NO_RANGES, type PackedRanges, packRows, uniteRanges } from '../rows/packed-ranges.ts'
import { loadFile } from '../rows/read-columns.ts'
import type { TableLeaf, TableRequest } from '../table.ts'
import { EqualityKey, FILE_PATH_ID, readPositions } from './delete-files.ts'
import { KeyMap } from './key-map.ts'
import { type ManifestEntry, partitionValueOf } from './manifests.ts'
import type { TableMetadata } from './metadata.ts'
import { SharedLoads } from './shared-loads.ts'
import { entryStatistics, metricOf } from './statistics.ts'
import { decodePartitionValue } from './values.ts'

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
  /** What each equality delete file's metrics say of the columns that it matches by. */
  readonly #keyStatistics = new Map<ManifestEntry, LeafStatistics[]>()
  readonly #positionsRead = new SharedLoads<Map<string, PackedRanges>>()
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
        getOrAdd(this.#positions, path === undefined ? this.#scopeOf(entry) : `file ${path}`, () => []).push(entry)
      } else if (entry.content === 'equality') {
        const ids = expectArray(entry.file.equality_ids, 'equality_ids').map(id => expectCount(id, 'An equality id'))
        if (ids.length === 0) throw corrupt(`${entry.path} names no columns to match by`)
        const isGlobal = entry.spec.every(({ transform }) => transform === 'void')
        const groups = getOrAdd(this.#equality, isGlobal ? EVERYWHERE : this.#scopeOf(entry), () => new Map())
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
  ): Promise<PackedRanges> {
    const vector = this.#vectorFor(data)
    // A vector holds the positions of all earlier delete files.
    const parts = await inGroups(vector ? [] : this.#positionsFor(data), async entry => {
      const read = async () => readPositions(await this.#load(entry, context), context)
      return (await this.#positionsRead.get(entry, context, read)).get(data.path) ?? NO_RANGES
    })
    for (const { group, entries } of this.#equalityFor(data)) {
      const unread = entries.filter(entry => !this.#keysRead.has(entry))
      await inGroups(unread, entry => this.#keysRead.get(entry, context, () => this.#addKeys(group, entry, context)))
      const rows: number[] = []
      let row = 0
      for await (const keys of this.#keyOf(group).read(await load(), partitionValue, context)) {
        for (let i = 0; i < keys.length; i++, row++)
          if (group.deletedAt.get(keys[i]) > data.sequenceNumber) rows.push(row)
      }
      parts.push(packRows(rows))
    }
    if (vector) parts.push(await this.#readVector(vector, context))
    return uniteRanges(parts)
  }

  #vectorFor(data: ManifestEntry): ManifestEntry | undefined {
    const vector = this.#vectors.get(data.path)
    return vector && data.sequenceNumber <= vector.sequenceNumber ? vector : undefined
  }

  #positionsFor(data: ManifestEntry): ManifestEntry[] {
    if (this.#positions.size === 0) return []
    const scope = this.#scopeOf(data)
    const ofFile = this.#positions.get(`file ${data.path}`)?.filter(entry => this.#scopeOf(entry) === scope) ?? []
    return [...ofFile, ...(this.#positions.get(scope) ?? [])].filter(
      entry => data.sequenceNumber <= entry.sequenceNumber,
    )
  }

  #equalityFor(data: ManifestEntry): { group: EqualityGroup; entries: ManifestEntry[] }[] {
    if (this.#equality.size === 0) return []
    const groups = [EVERYWHERE, this.#scopeOf(data)].flatMap(scope => [...(this.#equality.get(scope)?.values() ?? [])])
    return groups.flatMap(group => {
      const newer = group.entries.filter(entry => data.sequenceNumber < entry.sequenceNumber)
      if (newer.length === 0) return []
      // The two zeros are one value to statistics, and NaN is none.
      const leaves = this.#keyOf(group).leaves.filter(leaf => !isFloat(leaf[leaf.length - 1].type))
      const statisticsOf = (entry: ManifestEntry) => leaves.map(leaf => entryStatistics(entry, leaf))
      const own = statisticsOf(data)
      const entries = newer.filter(entry =>
        getOrAdd(this.#keyStatistics, entry, () => statisticsOf(entry)).every((deleted, i) =>
          mayShareValues(own[i], deleted),
        ),
      )
      return entries.length > 0 ? [{ group, entries }] : []
    })
  }

  /** Equal for two files just when they have the same spec and partition. */
  #scopeOf(entry: ManifestEntry): string {
    const values = entry.spec.map(field => {
      const value = partitionValueOf(entry, field) ?? null
      // One value has several encodings: a decimal gains bytes when its precision grows, and a UUID may be text.
      const type =
        /^(identity|truncate)/.test(field.transform) && this.#leaves.get(field.sourceId as number)?.at(-1)?.type
      return value === null ? null : String((type ? decodePartitionValue(value, type) : undefined) ?? value)
    })
    return JSON.stringify([entry.specId, ...values])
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

  #readVector({ path, file }: ManifestEntry, context: RunContext): Promise<PackedRanges> {
    const { folder, limits } = this.#request
    const vector = {
      source: folder.sharedFile(this.#metadata.relocate(path)),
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

/** The one data file that a position delete file refers to, if its manifest entry shows that. */
function onlyDataFile(entry: ManifestEntry): string | undefined {
  if (typeof entry.file.referenced_data_file === 'string') return entry.file.referenced_data_file
  const [lower, upper] = ['lower_bounds', 'upper_bounds'].map(metric => metricOf(entry, metric, FILE_PATH_ID))
  const isOne = lower instanceof Uint8Array && upper instanceof Uint8Array && compareScalars(lower, upper) === 0
  return isOne ? decodeText(lower) : undefined
}

/** False only if the metrics prove that no value of a column, null included, is in both files. */
function mayShareValues(a: LeafStatistics, b: LeafStatistics): boolean {
  const isBelow = ({ max }: LeafStatistics, { min }: LeafStatistics): boolean =>
    max !== undefined && min !== undefined && compareScalars(max, min) < 0
  return (a.nullCount !== 0 && b.nullCount !== 0) || !(isBelow(a, b) || isBelow(b, a))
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
