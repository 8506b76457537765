// An Iceberg table as a schema and a list of files.
import { describeType } from '../../common/data-type.ts'
import { badQuery, corrupt } from '../../common/errors.ts'
import type { LeafStatistics } from '../../common/statistics.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import type { Probe } from '../../filter/judge.ts'
import type { FileSource } from '../../io/source.ts'
import type { RunContext } from '../../scan/provider.ts'
import { countOf } from '../encodings/json.ts'
import { type Constant, constantOf } from '../rows/constants.ts'
import type { PackedRanges } from '../rows/packed-ranges.ts'
import type { FileGroup, TableFile, TableLeaf, TableRequest, TableState } from '../table.ts'
import { Deletes } from './deletes.ts'
import { findMetadata, readMetadataFile } from './find-metadata.ts'
import {
  type Manifest,
  type ManifestEntry,
  type ManifestSummary,
  partitionValueOf,
  readManifests,
} from './manifests.ts'
import { TableMetadata } from './metadata.ts'
import { fieldsById } from './schema.ts'
import { entryProbe, entryStatistics } from './statistics.ts'
import { summaryProbe, summaryStatistics } from './summaries.ts'
import { decodePartitionValue } from './values.ts'

/** Reads the table as its newest metadata file has it, or the one at `metadataPath`. Undefined if none is found. */
export async function readIcebergTable(request: TableRequest, metadataPath?: string): Promise<TableState | undefined> {
  const { folder, options, limits } = request
  const json = await (metadataPath ? readMetadataFile(request, metadataPath) : findMetadata(request))
  if (!json) return undefined
  if (options.version !== undefined) throw badQuery('version is for Delta tables; give a snapshotId')
  const metadata = new TableMetadata(json, limits, folder.root.location, metadataPath)
  const { id, snapshot, fields } = metadata.choose(options)
  const manifests = snapshot ? await readManifests(snapshot, metadata, request) : []
  const entries = manifests.flatMap(manifest => (manifest.summary ? [] : manifest.entries()))
  const leaves = fieldsById(fields)
  const deletes = new Deletes(entries, metadata, leaves, request)
  const filesOf = (manifest: Manifest): TableFile[] =>
    manifest
      .entries()
      .filter(({ content }) => content === 'data')
      .map(entry => new IcebergFile(folder.file(metadata.relocate(entry.path)), entry, leaves, deletes))
  return {
    info: { format: 'iceberg', ...(id && { snapshotId: id }), history: async () => metadata.history() },
    key: () =>
      JSON.stringify([
        json['table-uuid'],
        id,
        manifests.map(({ path }) => path),
        entries.map(({ path, sequenceNumber }) => [path, sequenceNumber]),
      ]),
    fields,
    files: manifests.flatMap<TableFile | FileGroup>(manifest =>
      manifest.summary ? new ManifestFiles(manifest.summary, () => filesOf(manifest)) : filesOf(manifest),
    ),
  }
}

/** The files of a manifest that has not been read. */
class ManifestFiles implements FileGroup {
  readonly fileCount: number
  readonly #summary: ManifestSummary
  readonly #read: () => readonly TableFile[]
  #files: readonly TableFile[] | undefined

  constructor(summary: ManifestSummary, read: () => readonly TableFile[]) {
    this.fileCount = summary.fileCount
    this.#summary = summary
    this.#read = read
  }

  statistics(leaf: TableLeaf): LeafStatistics {
    return summaryStatistics(this.#summary, leaf)
  }

  probe(leaf: TableLeaf): Probe | undefined {
    return summaryProbe(this.#summary, leaf)
  }

  files(): readonly TableFile[] {
    this.#files ??= this.#read()
    return this.#files
  }
}

class IcebergFile implements TableFile {
  readonly #entry: ManifestEntry
  readonly #leaves: ReadonlyMap<number, TableLeaf>
  readonly #deletes: Deletes

  constructor(
    readonly source: FileSource,
    entry: ManifestEntry,
    leaves: ReadonlyMap<number, TableLeaf>,
    deletes: Deletes,
  ) {
    this.#entry = entry
    this.#leaves = leaves
    this.#deletes = deletes
  }

  get storedRows(): number | undefined {
    return countOf(this.#entry.file.record_count)
  }

  get deletedCount(): number | undefined {
    return this.#deletes.countFor(this.#entry)
  }

  partitionValues(): ReturnType<TableFile['partitionValues']> {
    return this.#entry.spec.flatMap(({ sourceId }) => {
      const leaf = this.#leaves.get(sourceId as number)
      const value = leaf && this.#identityValue(leaf)
      return leaf && value !== undefined ? [[leaf.map(({ name }) => name), value] as const] : []
    })
  }

  statistics(leaf: TableLeaf): LeafStatistics {
    return entryStatistics(this.#entry, leaf)
  }

  probe(leaf: TableLeaf): Probe | undefined {
    return entryProbe(this.#entry, leaf)
  }

  deletedRows(context: RunContext, load: () => Promise<LoadedFile>): Promise<PackedRanges> {
    return this.#deletes.rowsOf(this.#entry, load, leaf => this.#identityValue(leaf), context)
  }

  /** Undefined unless the file is partitioned by the column itself. */
  #identityValue(leaf: TableLeaf): Constant | undefined {
    const { id, name, type } = leaf[leaf.length - 1]
    const field = this.#entry.spec.find(({ sourceId, transform }) => sourceId === id && transform === 'identity')
    const value = field && partitionValueOf(this.#entry, field)
    if (value === undefined || value === null) return value
    const scalar = decodePartitionValue(value, type)
    if (scalar !== undefined) return constantOf(scalar)
    throw corrupt(`The partition value of ${name} cannot be read as ${describeType(type)}`)
  }
}
