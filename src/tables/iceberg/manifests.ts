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
  type JsonObject,
  memberOf,
  parseJson,
} from '../encodings/json.ts'
import { inOrder } from '../storage/in-order.ts'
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
  [515, 'sequence_number'],
  [519, 'key_metadata'],
])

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

export async function readEntries(
  snapshot: JsonObject,
  metadata: TableMetadata,
  request: TableRequest,
): Promise<ManifestEntry[]> {
  const { folder, limits, scope } = request
  const reader = new AvroReader(nameOf, limits)
  const list = snapshot['manifest-list']
  const manifests: readonly JsonObject[] = list
    ? await folder.read(metadata.relocate(expectText(list, 'manifest-list')), scope.signal, async ({ bytes }) => {
        const { records } = await reader.read(bytes)
        // A file that ends after its header is still valid Avro.
        const expected = memberOf(snapshot.summary, 'total-data-files')
        if (records.length === 0 && typeof expected === 'string' && Number(expected) > 0) throw cutShort()
        return records
      })
    : expectArray(snapshot.manifests, "The snapshot's list of manifests").map(path => ({ manifest_path: path }))

  const paths = new Set<string>()
  const readManifest = async (manifest: JsonObject): Promise<ManifestEntry[]> => {
    if (manifest.key_metadata) throw encrypted()
    const path = metadata.relocate(expectText(manifest.manifest_path, "A manifest's path"))
    if (paths.has(path)) throw corrupt(`The snapshot lists the manifest ${path} twice`)
    paths.add(path)
    return folder.read(path, scope.signal, async ({ bytes }) => {
      const entries = entriesOf(await reader.read(bytes), manifest, metadata)
      const expected = (countOf(manifest.added_files_count) ?? 0) + (countOf(manifest.existing_files_count) ?? 0)
      if (entries.length < expected && bytes.length < (countOf(manifest.manifest_length) ?? 0)) throw cutShort()
      return entries
    })
  }
  const parts: ManifestEntry[][] = []
  for await (const entries of inOrder(manifests, request, readManifest)) parts.push(entries)
  // A list has the newest manifest first, and rows are given oldest first.
  return parts.reverse().flat()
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
