// Writes the metadata of an Iceberg table for tests and benchmarks.
import { writeAvro } from './avro.mjs'

export const icebergField = (id, name, type, more) => ({ id, name, type, required: false, ...more })

/** Snapshot N, from 1, is committed N minutes after this time. */
export const CREATED_MS = Date.UTC(2026, 0, 1)
/** Snapshot N has this id plus N. The ids are too large for a double to tell them apart. */
export const BASE_SNAPSHOT_ID = 2n ** 62n

const field = (id, name, type) => ({ name, type, 'field-id': id })
const optional = (id, name, type) => ({ ...field(id, name, ['null', type]), default: null })
const record = (name, fields) => ({ type: 'record', name, fields })
const listOf = (id, items) => ({ type: 'array', items, 'element-id': id })
const metric = (id, name, keyId, type) =>
  optional(id, name, {
    type: 'array',
    logicalType: 'map',
    items: record(`k${keyId}_v${keyId + 1}`, [field(keyId, 'key', 'int'), field(keyId + 1, 'value', type)]),
  })

const METRICS = [
  metric(108, 'column_sizes', 117, 'long'),
  metric(109, 'value_counts', 119, 'long'),
  metric(110, 'null_value_counts', 121, 'long'),
  metric(137, 'nan_value_counts', 138, 'long'),
  metric(125, 'lower_bounds', 126, 'bytes'),
  metric(128, 'upper_bounds', 129, 'bytes'),
]

function manifestSchema(spec) {
  const partition = record(
    'r102',
    spec.map(part => optional(part['field-id'], part.name, part.avro)),
  )
  const file = record('r2', [
    field(134, 'content', 'int'),
    field(100, 'file_path', 'string'),
    field(101, 'file_format', 'string'),
    field(102, 'partition', partition),
    field(103, 'record_count', 'long'),
    field(104, 'file_size_in_bytes', 'long'),
    ...METRICS,
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', listOf(133, 'long')),
    optional(135, 'equality_ids', listOf(136, 'int')),
    optional(140, 'sort_order_id', 'int'),
    optional(143, 'referenced_data_file', 'string'),
    optional(144, 'content_offset', 'long'),
    optional(145, 'content_size_in_bytes', 'long'),
  ])
  return record('manifest_entry', [
    field(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    field(2, 'data_file', file),
  ])
}

const SUMMARY = record('r508', [
  field(509, 'contains_null', 'boolean'),
  optional(518, 'contains_nan', 'boolean'),
  optional(510, 'lower_bound', 'bytes'),
  optional(511, 'upper_bound', 'bytes'),
])
const LIST_SCHEMA = record('manifest_file', [
  field(500, 'manifest_path', 'string'),
  field(501, 'manifest_length', 'long'),
  field(502, 'partition_spec_id', 'int'),
  field(517, 'content', 'int'),
  field(515, 'sequence_number', 'long'),
  field(516, 'min_sequence_number', 'long'),
  field(503, 'added_snapshot_id', 'long'),
  ...['added', 'existing', 'deleted'].map((kind, i) => field(504 + i, `${kind}_files_count`, 'int')),
  ...['added', 'existing', 'deleted'].map((kind, i) => field(512 + i, `${kind}_rows_count`, 'long')),
  optional(507, 'partitions', listOf(508, SUMMARY)),
])

export class IcebergWriter {
  /** Bytes by path. */
  files = {}
  schemas = []
  specs = []
  #snapshots = []
  #manifests = []
  #dataFiles = 0

  /** `codec` is that of `writeAvro`. */
  constructor(
    fields,
    { spec = [], location = 's3://warehouse/table', formatVersion = 2, properties = {}, codec } = {},
  ) {
    Object.assign(this, { location, formatVersion, properties, codec })
    this.setSchema(fields).setSpec(spec)
  }

  setSchema(fields) {
    this.schemas.push({ type: 'struct', 'schema-id': this.schemas.length, fields })
    return this
  }

  /** Each part is `[sourceId, transform, Avro type]`. Its values are given by position. */
  setSpec(parts) {
    const first = 1000 + this.specs.flat().length
    this.specs.push(
      parts.map(([sourceId, transform, avro], i) => ({
        name: `p${first + i}`,
        'field-id': first + i,
        'source-id': sourceId,
        transform,
        avro,
      })),
    )
    return this
  }

  /** Stores a file, unless `bytes` is undefined, and returns its `data_file` record. Metrics are objects by field id. */
  file(path, bytes, rows, { partition = [], ...more } = {}) {
    if (bytes) this.files[path] = bytes
    const entries = values => values && Object.entries(values).map(([key, value]) => ({ key: Number(key), value }))
    return {
      content: 0,
      file_path: `${this.location}/${path}`,
      file_format: 'PARQUET',
      record_count: rows,
      file_size_in_bytes: bytes?.length ?? 1,
      partition: Object.fromEntries(this.specs.at(-1).map(({ name }, i) => [name, partition[i]])),
      ...more,
      ...Object.fromEntries(METRICS.map(({ name }) => [name, entries(more[name])])),
    }
  }

  /**
   * Commits a snapshot that adds these files. `partitions` are the summaries of its manifests. Without `withList`, the
   * snapshot gets no manifest list, and so cannot be read.
   */
  commit(files, { partitions, withList = true } = {}) {
    const number = this.#snapshots.length + 1
    const id = BASE_SNAPSHOT_ID + BigInt(number)
    for (const content of [0, 1]) {
      const some = files.filter(file => Math.sign(file.content) === content)
      if (some.length > 0) this.#manifests.unshift({ ...this.#writeManifest(some, content, number, id), partitions })
      if (content === 0) this.#dataFiles += some.length
    }
    const list = `metadata/snap-${number}.avro`
    if (withList) this.files[list] = writeAvro(LIST_SCHEMA, this.#manifests, { codec: this.codec })
    this.#snapshots.push({
      'snapshot-id': id,
      'sequence-number': number,
      'timestamp-ms': CREATED_MS + 60_000 * number,
      'manifest-list': this.#locationOf(list),
      summary: { operation: 'append', 'total-data-files': String(this.#dataFiles) },
      'schema-id': this.schemas.length - 1,
    })
    return this
  }

  /** Writes the metadata file `vN` and a hint that names it, and returns all files. `edit` may change the metadata. */
  finish(number = 1, edit = () => {}) {
    const current = this.#snapshots.at(-1)
    const metadata = {
      'format-version': this.formatVersion,
      'table-uuid': '00000000-0000-4000-8000-000000000000',
      location: this.location,
      'last-sequence-number': this.#snapshots.length,
      'last-updated-ms': current?.['timestamp-ms'] ?? CREATED_MS,
      'last-column-id': 999,
      'last-partition-id': 999 + this.specs.flat().length,
      schemas: this.schemas,
      'current-schema-id': this.schemas.length - 1,
      'partition-specs': this.specs.map((fields, id) => ({ 'spec-id': id, fields })),
      'default-spec-id': this.specs.length - 1,
      'sort-orders': [{ 'order-id': 0, fields: [] }],
      'default-sort-order-id': 0,
      properties: this.properties,
      'current-snapshot-id': current?.['snapshot-id'] ?? -1,
      snapshots: [...this.#snapshots],
      'snapshot-log': this.#snapshots.map(snapshot => ({
        'snapshot-id': snapshot['snapshot-id'],
        'timestamp-ms': snapshot['timestamp-ms'],
      })),
    }
    edit(metadata)
    this.files[`metadata/v${number}.metadata.json`] = Buffer.from(toJson(metadata))
    this.files['metadata/version-hint.text'] = Buffer.from(String(number))
    return this.files
  }

  /** The location by which the table names a file of `metadata`. */
  #locationOf(path) {
    return (this.properties['write.metadata.path'] ?? `${this.location}/metadata`) + path.slice('metadata'.length)
  }

  #writeManifest(files, content, number, id) {
    const spec = this.specs.at(-1)
    const path = `metadata/${number}-m${content}.avro`
    const metadata = {
      schema: toJson(this.schemas.at(-1)),
      'partition-spec': toJson(spec),
      'partition-spec-id': String(this.specs.length - 1),
      'format-version': String(this.formatVersion),
      content: content === 0 ? 'data' : 'deletes',
    }
    const entries = files.map(file => ({ status: 1, snapshot_id: id, data_file: file }))
    this.files[path] = writeAvro(manifestSchema(spec), entries, { metadata, codec: this.codec })
    return {
      manifest_path: this.#locationOf(path),
      manifest_length: this.files[path].length,
      partition_spec_id: this.specs.length - 1,
      content,
      sequence_number: number,
      min_sequence_number: number,
      added_snapshot_id: id,
      added_files_count: files.length,
      existing_files_count: 0,
      deleted_files_count: 0,
      added_rows_count: files.reduce((sum, file) => sum + file.record_count, 0),
      existing_rows_count: 0,
      deleted_rows_count: 0,
    }
  }
}

/** JSON with bigints as numbers, and without the Avro types of partition fields. */
function toJson(value) {
  const marked = (key, item) => (key === 'avro' ? undefined : typeof item === 'bigint' ? `${item}n` : item)
  return JSON.stringify(value, marked).replace(/"(-?\d+)n"/g, '$1')
}
