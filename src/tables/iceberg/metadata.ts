// An Iceberg metadata file: its snapshots, schemas and partition specs, in any of the formats 1 to 3.
import { badQuery, corrupt, ParquetError } from '../../common/errors.ts'
import type { Limits } from '../../common/limits.ts'
import type { OpenOptions } from '../../dataset/options.ts'
import type { TableHistoryEntry } from '../../dataset/table-info.ts'
import {
  countOf,
  expectArray,
  expectCount,
  expectObject,
  expectText,
  type JsonObject,
  memberOf,
  parseJson,
} from '../encodings/json.ts'
import type { TableField, TableLeaf } from '../table.ts'
import { type Move, movesOf, relocate } from './locations.ts'
import { fieldsById, icebergFields, type NameMapping, parseNameMapping } from './schema.ts'

/** Format 1 may leave out the ids of partition fields, which then count from here. */
const FIRST_PARTITION_ID = 1000

export interface PartitionField {
  readonly id: number
  readonly name: string
  /** Undefined for a transform of several columns. */
  readonly sourceId: number | undefined
  readonly transform: string
}

const objectsIn = (list: unknown, what: string): JsonObject[] =>
  expectArray(list ?? [], what).map(item => expectObject(item, `One of ${what}`))

/** A snapshot id as text. Long ones are text already. */
function idOf(json: unknown): string | undefined {
  if (json === undefined || json === null || json === -1) return undefined
  return typeof json === 'number' ? String(json) : expectText(json, 'A snapshot id')
}

export class TableMetadata {
  readonly #json: JsonObject
  readonly #limits: Limits
  readonly #snapshots: readonly JsonObject[]
  readonly #schemas: readonly JsonObject[]
  readonly #nameMapping: NameMapping
  readonly #specs = new Map<number, readonly PartitionField[]>()
  readonly #moves: readonly Move[]

  /** `root` is the table's folder, and `metadataPath` the file in it that was named as the source, if one was. */
  constructor(json: JsonObject, limits: Limits, root: string, metadataPath: string | undefined) {
    const version = expectCount(json['format-version'], 'format-version')
    if (version < 1 || version > 3) {
      throw new ParquetError('UNSUPPORTED', `Format version ${version} is not supported; 1 to 3 are`)
    }
    this.#json = json
    this.#limits = limits
    this.#moves = movesOf(json, root, metadataPath)
    this.#snapshots = objectsIn(json.snapshots, 'the snapshots')
    this.#schemas = objectsIn(json.schemas ?? [json.schema], 'the schemas')
    const mapping = memberOf(json.properties, 'schema.name-mapping.default') ?? '[]'
    this.#nameMapping = parseNameMapping(parseJson(expectText(mapping, 'The name mapping'), 'The name mapping'), limits)
    const specs = json['partition-specs'] ?? [{ 'spec-id': 0, fields: json['partition-spec'] }]
    for (const spec of objectsIn(specs, 'the partition specs')) {
      this.#specs.set(expectCount(spec['spec-id'], 'spec-id'), partitionFields(spec.fields))
    }
  }

  /** The snapshot that the options choose, and the fields to read it as. A table never written to has no snapshot. */
  choose({ snapshotId, asOf }: OpenOptions): { id?: string; snapshot?: JsonObject; fields: readonly TableField[] } {
    const json = this.#json
    const chosen = asOf ? this.#idAt(asOf) : snapshotId?.toString()
    const id = chosen ?? idOf(json['current-snapshot-id'] ?? memberOf(memberOf(json.refs, 'main'), 'snapshot-id'))
    const snapshot = id === undefined ? id : this.#snapshots.find(snapshot => idOf(snapshot['snapshot-id']) === id)
    if (id !== undefined && !snapshot) {
      throw chosen
        ? badQuery(`There is no snapshot ${id}; it may have expired`)
        : corrupt(`The current snapshot ${id} is missing`)
    }
    if (snapshot?.['key-id']) throw encrypted()
    // The present is read with the current schema, which may be newer than its snapshot.
    const schemaId = (chosen && snapshot?.['schema-id']) ?? json['current-schema-id']
    const schema = (json.schemas && this.#schemas.find(schema => schema['schema-id'] === schemaId)) || json.schema
    return { id, snapshot, fields: this.#fieldsOf(expectObject(schema, "The table's schema")) }
  }

  spec(id: number): readonly PartitionField[] {
    const spec = this.#specs.get(id)
    if (spec) return spec
    throw corrupt(`The partition spec ${id} is missing`)
  }

  /** A field that may since have been dropped, as the newest schema that has it gives it. */
  formerField(id: number): TableLeaf | undefined {
    for (const schema of this.#schemas.toReversed()) {
      const leaf = fieldsById(this.#fieldsOf(schema)).get(id)
      if (leaf) return leaf
    }
    return undefined
  }

  /** A location as a path from the table's folder, wherever that is now. One outside the table stays absolute. */
  relocate(location: string): string {
    return relocate(location, this.#moves)
  }

  history(): TableHistoryEntry[] {
    const entries = this.#snapshots.map(snapshot => {
      const operation = memberOf(snapshot.summary, 'operation')
      return {
        snapshotId: idOf(snapshot['snapshot-id']),
        timestamp: new Date(expectCount(snapshot['timestamp-ms'], "A snapshot's time")),
        ...(typeof operation === 'string' && { operation }),
      }
    })
    return entries.reverse().sort((a, b) => b.timestamp.getTime() - a.timestamp.getTime())
  }

  /** The log says which snapshot was current when. Their own times would not show a rollback. */
  #idAt(time: Date): string {
    const log = objectsIn(this.#json['snapshot-log'], 'the entries of snapshot-log')
    const timeOf = (entry: JsonObject): number => expectCount(entry['timestamp-ms'], "A snapshot's time")
    const id = idOf(log.findLast(entry => timeOf(entry) <= time.getTime())?.['snapshot-id'])
    if (id !== undefined) return id
    const first = log.length > 0 ? `; the first is of ${new Date(timeOf(log[0])).toJSON()}` : ''
    throw badQuery(`The table has no snapshot as of ${time.toISOString()}${first}`)
  }

  #fieldsOf(schema: JsonObject): readonly TableField[] {
    return icebergFields(schema, this.#nameMapping, this.#limits)
  }
}

export function partitionFields(json: unknown): PartitionField[] {
  return objectsIn(json, 'the fields of a partition spec').map((field, i) => {
    const sources = expectArray(field['source-ids'] ?? [field['source-id']], 'source-ids')
    return {
      id: expectCount(field['field-id'] ?? FIRST_PARTITION_ID + i, "A partition field's id"),
      name: expectText(field.name, "A partition field's name"),
      sourceId: sources.length === 1 ? countOf(sources[0]) : undefined,
      transform: expectText(field.transform, "A partition field's transform"),
    }
  })
}

export function encrypted(): ParquetError {
  return new ParquetError('UNSUPPORTED', 'The table is encrypted, which is not supported')
}
