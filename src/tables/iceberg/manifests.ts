// From a snapshot, through its manifest list and manifests, to its live data files and delete files.
import { corrupt, ParquetError } from '../../common/errors.ts'
import { type AvroFile, AvroReader } from '../encodings/avro.ts'
import {
  countOf,
  decodeText,
  expectArray,
  expectCount,
  expectObject,
  expectText,
  isObject,
  type JsonObject,
  memberOf,
  parseJson,
} from '../encodings/json.ts'
import type { WholeFile } from '../storage/folder.ts'
import { inOrder } from '../storage/in-order.ts'
import type { TableFolder } from '../storage/table-folder.ts'
import type { TableRequest } from '../table.ts'
import { encrypted, type PartitionField, partitionFields, type TableMetadata } from './metadata.ts'

/** The fields that are read, by their ids. Writers differ in what they call them. */
const FIELD_NAMES = new Map([
  [0, 'status'],
  [2, 'data_file'],
  [3, 'sequence_number'],
  [100, 'file_path'],
  [101, 'file_format'],
  [102, 'partition'],
  [103, 'record_count'],
  [109, 'value_counts'],
  [110, 'null_value_counts'],
  [125, 'lower_bounds'],
  [128, 'upper_bounds'],
  [131, 'key_metadata'],
  [134, 'content'],
  [135, 'equality_ids'],
  [137, 'nan_value_counts'],
  [143, 'referenced_data_file'],
  [144, 'content_offset'],
  [145, 'content_size_in_bytes'],
  [500, 'manifest_path'],
  [501, 'manifest_length'],
  [502, 'partition_spec_id'],
  [504, 'added_files_count'],
  [505, 'existing_files_count'],
  [507, 'partitions'],
  [509, 'contains_null'],
  [510, 'lower_bound'],
  [511, 'upper_bound'],
  [515, 'sequence_number'],
  [517, 'content'],
  [518, 'contains_nan'],
  [519, 'key_metadata'],
])

/** So few manifests cost next to nothing, and reading them at once reports a damaged one early. */
const FEW_MANIFESTS = 16
/** Each file of an unread manifest takes memory on the word of the list alone, so their number is bounded. */
const MAX_DEFERRED_FILES = 2 ** 21
const DELETED = 2
const CONTENTS = ['data', 'positions', 'equality'] as const

/** A live file of a snapshot. */
export interface ManifestEntry {
  readonly content: (typeof CONTENTS)[number] | 'vector'
  /** As the manifest gives it, which is how delete files name it too. */
  readonly path: string
  readonly sequenceNumber: number
  readonly specId: number
  readonly spec: readonly PartitionField[]
  /** The record `data_file`, with the names of FIELD_NAMES. */
  readonly file: JsonObject
}

/** What reading a manifest takes. `readSync` is set if any is left unread on opening. */
interface ManifestSource {
  readonly folder: TableFolder
  readonly metadata: TableMetadata
  readonly readSync: ((file: Uint8Array) => AvroFile) | undefined
}

export class Manifest {
  /** Its record in the manifest list. */
  readonly #record: JsonObject
  readonly #source: ManifestSource
  #entries: readonly ManifestEntry[] | undefined

  constructor(
    readonly path: string,
    record: JsonObject,
    /** Set if the manifest is not read on opening. It then holds data files alone. */
    readonly summary: ManifestSummary | undefined,
    source: ManifestSource,
  ) {
    this.#record = record
    this.#source = source
  }

  /** Its live files. The first call reads a manifest that has a `summary`. */
  entries(): readonly ManifestEntry[] {
    const { folder, readSync } = this.#source
    if (readSync)
      this.#entries ??= folder.readSync(this.path, ({ bytes }) => this.#parse(readSync(bytes), bytes.length))
    return this.#entries as readonly ManifestEntry[]
  }

  async read(reader: AvroReader, signal: AbortSignal): Promise<void> {
    const parse = async ({ bytes }: WholeFile) => this.#parse(await reader.read(bytes), bytes.length)
    this.#entries = await this.#source.folder.read(this.path, signal, parse)
  }

  #parse(file: AvroFile, byteLength: number): ManifestEntry[] {
    const record = this.#record
    const entries = entriesOf(file, record, this.#source.metadata)
    const expected = fileCountOf(record) ?? 0
    if (entries.length < expected && byteLength < (countOf(record.manifest_length) ?? 0)) throw cutShort()
    if (this.summary && (entries.length !== expected || entries.some(({ content }) => content !== 'data'))) {
      throw corrupt(`The manifest does not hold the ${expected} data files that the manifest list gives for it`)
    }
    return entries
  }
}

/** What the manifest list says of a manifest. */
export interface ManifestSummary {
  readonly fileCount: number
  readonly spec: readonly PartitionField[]
  /** A record `field_summary` for each field of the spec. */
  readonly partitions: readonly JsonObject[]
}

/** An entry's value for a field of its spec, as Avro gives it. Undefined if the manifest lacks the field. */
export function partitionValueOf({ file }: ManifestEntry, { id, name }: PartitionField): unknown {
  const byId = memberOf(file.partition, `id ${id}`)
  return byId === undefined ? memberOf(file.partition, `name ${name}`) : byId
}

function nameOf({ name, 'field-id': id }: JsonObject, parent: string): string | undefined {
  // The ids of partition fields may be any number, those of FIELD_NAMES too.
  if (parent === 'partition') return typeof id === 'number' ? `id ${id}` : `name ${name}`
  return typeof id === 'number' ? FIELD_NAMES.get(id) : [...FIELD_NAMES.values()].find(known => known === name)
}

/**
 * A snapshot's manifests, oldest first. Those that a filter may rule out are left unread if they are on disk. Elsewhere
 * they cannot be, since `Dataset.files` gives the names in them without waiting.
 */
export async function readManifests(
  snapshot: JsonObject,
  metadata: TableMetadata,
  request: TableRequest,
): Promise<Manifest[]> {
  const { folder, limits, scope } = request
  const reader = new AvroReader(nameOf, limits)
  const records = await readManifestList(snapshot, metadata, reader, request)
  const isWorthDeferring = records.length > FEW_MANIFESTS && !folder.root.remote
  const mayDefer =
    isWorthDeferring && dataFileTotalOf(snapshot) <= MAX_DEFERRED_FILES && hasTrueCounts(records, snapshot)
  const source: ManifestSource = { folder, metadata, readSync: mayDefer ? await reader.synchronous() : undefined }
  const paths = new Set<string>()
  const manifests = records.map((record): Manifest => {
    if (record.key_metadata) throw encrypted()
    const path = metadata.relocate(expectText(record.manifest_path, "A manifest's path"))
    if (paths.has(path)) throw corrupt(`The snapshot lists the manifest ${path} twice`)
    paths.add(path)
    const summary = mayDefer && folder.isOnDisk(path) ? summaryOf(record, metadata) : undefined
    return new Manifest(path, record, summary, source)
  })
  const read = (manifest: Manifest): Promise<void> => manifest.read(reader, scope.signal)
  const needed = manifests.filter(({ summary }) => !summary)
  for await (const _ of inOrder(needed, request, read));
  // A list has the newest manifest first.
  return manifests.reverse()
}

async function readManifestList(
  snapshot: JsonObject,
  metadata: TableMetadata,
  reader: AvroReader,
  { folder, scope }: TableRequest,
): Promise<readonly JsonObject[]> {
  const list = snapshot['manifest-list']
  if (!list) {
    return expectArray(snapshot.manifests, "The snapshot's list of manifests").map(path => ({ manifest_path: path }))
  }
  return folder.read(metadata.relocate(expectText(list, 'manifest-list')), scope.signal, async ({ bytes }) => {
    const { records } = await reader.read(bytes)
    // A file that ends after its header is still valid Avro.
    if (records.length === 0 && dataFileTotalOf(snapshot) > 0) throw cutShort()
    return records
  })
}

/** NaN if the snapshot does not say. */
function dataFileTotalOf(snapshot: JsonObject): number {
  const total = memberOf(snapshot.summary, 'total-data-files')
  return typeof total === 'string' ? Number(total) : Number.NaN
}

/** The live files in a manifest, if its record in the list says. */
function fileCountOf(record: JsonObject): number | undefined {
  const added = countOf(record.added_files_count)
  const existing = countOf(record.existing_files_count)
  return added === undefined || existing === undefined ? undefined : added + existing
}

/** Whether the list's counts of data files add up to the snapshot's. Few readers need them, so writers may be careless. */
function hasTrueCounts(records: readonly JsonObject[], snapshot: JsonObject): boolean {
  const total = records.reduce((sum, record) => sum + (record.content ? 0 : (fileCountOf(record) ?? Number.NaN)), 0)
  return total === dataFileTotalOf(snapshot)
}

/** Undefined for a manifest of deletes, and where the list has nothing by which a filter could rule it out. */
function summaryOf(record: JsonObject, metadata: TableMetadata): ManifestSummary | undefined {
  const { content, partitions } = record
  const specId = countOf(record.partition_spec_id)
  const fileCount = fileCountOf(record)
  if (content || specId === undefined || !fileCount || !Array.isArray(partitions)) return undefined
  const spec = metadata.spec(specId)
  const isWhole = spec.length > 0 && partitions.length === spec.length && partitions.every(isObject)
  return isWhole ? { fileCount, spec, partitions } : undefined
}

function cutShort(): ParquetError {
  return new ParquetError('TRUNCATED', 'The file has fewer entries than the table says, so it was cut short')
}

function entriesOf(
  { metadata: header, records }: AvroFile,
  manifest: JsonObject,
  metadata: TableMetadata,
): ManifestEntry[] {
  const headerText = (key: string): string | undefined => header.get(key) && decodeText(header.get(key) as Uint8Array)
  const specId = expectCount(
    manifest.partition_spec_id ?? Number(headerText('partition-spec-id') ?? 0),
    "The manifest's spec id",
  )
  // A format 1 table may record only its newest spec, but each manifest holds its own.
  const own = manifest.partition_spec_id === undefined ? headerText('partition-spec') : undefined
  const spec = own ? partitionFields(parseJson(own, "The manifest's partition spec")) : metadata.spec(specId)
  const entries: ManifestEntry[] = []
  for (const { status, sequence_number: sequenceNumber, data_file: record } of records) {
    if (status === DELETED) continue
    if (status !== 0 && status !== 1) throw corrupt('An entry of the manifest has no valid status')
    const file = expectObject(record, "An entry's file")
    const path = expectText(file.file_path, "A file's path")
    const format = expectText(file.file_format, "A file's format").toUpperCase()
    const kind = CONTENTS[expectCount(file.content ?? 0, "A file's content")]
    if (!kind) throw new ParquetError('UNSUPPORTED', `Files of the content type ${file.content} are not supported`)
    const content = kind === 'positions' && format === 'PUFFIN' ? 'vector' : kind
    if (format !== 'PARQUET' && content !== 'vector') {
      throw new ParquetError('UNSUPPORTED', `${path} is an ${format} file, and only Parquet is supported`)
    }
    if (file.key_metadata) throw encrypted()
    const inherited = expectCount(sequenceNumber ?? manifest.sequence_number ?? 0, 'A sequence number')
    entries.push({ content, path, sequenceNumber: inherited, specId, spec, file })
  }
  return entries
}
