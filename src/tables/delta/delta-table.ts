// A Delta table as a schema and a list of files.
import { badQuery } from '../../common/errors.ts'
import type { LeafStatistics, Scalar } from '../../common/statistics.ts'
import { constantStatistics } from '../../dataset/constant-values.ts'
import type { FileSource } from '../../io/source.ts'
import type { RunContext } from '../../scan/provider.ts'
import { withRunScope } from '../../scan/run-scope.ts'
import { countOf, type JsonObject, memberOf } from '../encodings/json.ts'
import { constantOf } from '../rows/constants.ts'
import { NO_RANGES, type PackedRanges } from '../rows/packed-ranges.ts'
import type { TableField, TableFile, TableLeaf, TableRequest, TableState } from '../table.ts'
import { readDeletionVector } from './deletion-vectors.ts'
import { deltaHistory, versionAt } from './history.ts'
import { findSegment } from './log.ts'
import { locationOf, replay } from './replay.ts'
import { type DeltaSchema, deltaSchema, type LogColumn } from './schema.ts'
import { leafStatistics, parsePartitionValue } from './statistics.ts'

/** Undefined if the folder has no Delta log. */
export async function readDeltaTable(request: TableRequest): Promise<TableState | undefined> {
  const { version: wanted, snapshotId, asOf } = request.options
  const segment = await findSegment(request, asOf ? await versionAt(request, asOf) : wanted)
  if (!segment) return undefined
  if (snapshotId !== undefined) throw badQuery('snapshotId is for Iceberg tables; give a version')
  const { version } = segment
  const { protocol, metaData, adds } = await replay(segment, request)
  const schema = deltaSchema(protocol, metaData, request.limits)
  const history = () => withRunScope(undefined, scope => deltaHistory({ ...request, scope }))
  return {
    info: { format: 'delta', version, history },
    key: () => JSON.stringify([metaData.id, version, [...adds.keys()]]),
    fields: schema.fields,
    files: Array.from(adds.values(), add => new DeltaFile(add, schema, request)),
  }
}

class DeltaFile implements TableFile {
  readonly source: FileSource
  readonly #add: JsonObject
  readonly #schema: DeltaSchema
  readonly #request: TableRequest
  /** Null once they are known to be absent. */
  #parsedStats: unknown

  constructor(add: JsonObject, schema: DeltaSchema, request: TableRequest) {
    this.source = request.folder.file(locationOf(add))
    this.#add = add
    this.#schema = schema
    this.#request = request
  }

  get storedRows(): number | undefined {
    return countOf(memberOf(this.#stats, 'numRecords'))
  }

  get deletedCount(): number | undefined {
    return this.#add.deletionVector ? countOf(memberOf(this.#add.deletionVector, 'cardinality')) : 0
  }

  partitionValues(): ReturnType<TableFile['partitionValues']> {
    return this.#schema.fields
      .filter(field => this.#columnOf(field).isPartition)
      .map(field => [[field.name], constantOf(this.#partitionValue(field))])
  }

  statistics(leaf: TableLeaf): LeafStatistics {
    const field = leaf[leaf.length - 1]
    const { isPartition, isWidened } = this.#columnOf(field)
    if (isPartition) return constantStatistics(this.#partitionValue(field))
    const names = leaf.map(step => this.#columnOf(step).physicalName)
    return leafStatistics(this.#stats, names, field.type, isWidened)
  }

  async deletedRows(context: RunContext): Promise<PackedRanges> {
    const { deletionVector } = this.#add
    return deletionVector ? readDeletionVector(deletionVector as JsonObject, this.#request, context) : NO_RANGES
  }

  #columnOf(field: TableField): LogColumn {
    return this.#schema.columns.get(field) as LogColumn
  }

  #partitionValue(field: TableField): Scalar | null {
    const { partitionValues } = this.#add
    const { physicalName } = this.#columnOf(field)
    let value = memberOf(partitionValues, physicalName)
    if (value === undefined) {
      // Column names are the same in any case.
      const folded = physicalName.toLowerCase()
      value = Object.entries(partitionValues ?? {}).find(([name]) => name.toLowerCase() === folded)?.[1]
    }
    return parsePartitionValue(value, field.type, field.name)
  }

  /** Parsed on first use. Statistics only save work, so text that is not JSON counts as none. */
  get #stats(): unknown {
    if (this.#parsedStats !== undefined) return this.#parsedStats
    const { stats, stats_parsed: typed } = this.#add
    try {
      this.#parsedStats = typeof stats === 'string' ? JSON.parse(stats) : (typed ?? null)
    } catch {
      this.#parsedStats = null
    }
    return this.#parsedStats
  }
}
