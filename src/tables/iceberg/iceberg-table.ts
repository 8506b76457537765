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
import { type Manifest, type ManifestEntry, partitionValueOf, readManifests } from './manifests.ts'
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
  const table: Shared = {
    leaves,
    deletes: new Deletes(entries, metadata, leaves, request),
    sourceOf: ({ path }) => folder.file(metadata.relocate(path)),
  }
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
    files: dataFilesOf(manifests, table),
  }
}

/** What the files of one table share. */
interface Shared {
  readonly leaves: ReadonlyMap<number, TableLeaf>
  readonly deletes: Deletes
  sourceOf(entry: ManifestEntry): FileSource
}

function dataFilesOf(manifests: readonly Manifest[], table: Shared): IcebergFile[] {
  const files: IcebergFile[] = []
  for (const manifest of manifests) {
    const { summary } = manifest
    const group: FileGroup | undefined = summary && {
      statistics: leaf => summaryStatistics(summary, leaf),
      probe: leaf => summaryProbe(summary, leaf),
    }
    const count = summary?.fileCount ?? manifest.entries().length
    for (let index = 0; index < count; index++) {
      if (group || manifest.entries()[index].content === 'data')
        files.push(new IcebergFile(manifest, index, group, table))
    }
  }
  return files
}

class IcebergFile implements TableFile {
  readonly #manifest: Manifest
  /** Its position among the manifest's entries. */
  readonly #index: number
  readonly #table: Shared
  #source: FileSource | undefined

  constructor(
    manifest: Manifest,
    index: number,
    readonly group: FileGroup | undefined,
    table: Shared,
  ) {
    this.#manifest = manifest
    this.#index = index
    this.#table = table
    // A location outside the table is refused as early as it is known.
    if (!group) this.#source = this.source
  }

  get #entry(): ManifestEntry {
    return this.#manifest.entries()[this.#index]
  }

  get source(): FileSource {
    this.#source ??= this.#table.sourceOf(this.#entry)
    return this.#source
  }

  get storedRows(): number | undefined {
    return countOf(this.#entry.file.record_count)
  }

  get deletedCount(): number | undefined {
    return this.#table.deletes.countFor(this.#entry)
  }

  partitionValues(): ReturnType<TableFile['partitionValues']> {
    return this.#entry.spec.flatMap(({ sourceId }) => {
      const leaf = this.#table.leaves.get(sourceId as number)
      const value = leaf && this.#identityValue(leaf)
      return leaf && value !== undefined ? [[leaf.map(({ name }) => name), value] as const] : []
    })
  }

  statistics(leaf: TableLeaf): LeafStatistics {
    return entryStatistics(this.#entry, leaf)
  }

  probe(leaf: TableLeaf): Probe | undefined {
    // Statistics are asked for first, so a manifest that is still unread has been ruled out and need not be read.
    return this.#manifest.isRead ? entryProbe(this.#entry, leaf) : this.group?.probe(leaf)
  }

  deletedRows(context: RunContext, load: () => Promise<LoadedFile>): Promise<PackedRanges> {
    return this.#table.deletes.rowsOf(this.#entry, load, leaf => this.#identityValue(leaf), context)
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
