// Writes the log of a Delta table for tests and benchmarks.
import { framed, vectorData, z85 } from './deletion-vectors.mjs'

export const logPath = (version, ending = 'json') => `_delta_log/${String(version).padStart(20, '0')}.${ending}`
export const jsonLines = actions => Buffer.from(actions.map(action => `${JSON.stringify(action)}\n`).join(''))
export const deltaField = (name, type, metadata = {}) => ({ name, type, nullable: true, metadata })
export const deltaStruct = fields => ({ type: 'struct', fields })

/** Version N is committed N minutes after this time. */
export const FIRST_COMMIT_MS = Date.UTC(2026, 0, 1)

export class DeltaWriter {
  /** Bytes by path. */
  files = {}
  version = -1
  #vectors = 0

  /** Commits version 0. `features` are reader features. */
  constructor(fields, { partitionColumns = [], configuration = {}, features } = {}) {
    this.protocol = features
      ? { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features }
      : { minReaderVersion: 1, minWriterVersion: 2 }
    this.metaData = {
      id: '00000000-0000-4000-8000-000000000000',
      format: { provider: 'parquet', options: {} },
      schemaString: JSON.stringify(deltaStruct(fields)),
      partitionColumns,
      configuration,
    }
    this.commit([{ protocol: this.protocol }, { metaData: this.metaData }], 'CREATE TABLE')
  }

  commit(actions, operation = 'WRITE') {
    const commitInfo = { timestamp: FIRST_COMMIT_MS + 60_000 * ++this.version, operation }
    this.files[logPath(this.version)] = jsonLines([{ commitInfo }, ...actions])
    return this
  }

  /** Stores a data file, unless `bytes` is undefined, and returns the action that adds it. */
  add(path, bytes, { stats, ...more } = {}) {
    if (bytes) this.files[path] = bytes
    const file = {
      path: encodeURI(path),
      partitionValues: {},
      size: bytes?.length ?? 1,
      modificationTime: FIRST_COMMIT_MS,
    }
    return { add: { ...file, dataChange: true, stats: stats && JSON.stringify(stats), ...more } }
  }

  /** Stores a deletion vector and returns its descriptor. With `root`, the descriptor has an absolute path. */
  deletionVector(rows, { inline, root } = {}) {
    const data = vectorData(rows)
    const sizes = { sizeInBytes: data.length, cardinality: rows.length }
    if (inline) return { storageType: 'i', pathOrInlineDv: z85(data), ...sizes }
    const uuid = `00000000-0000-4000-8000-${String(++this.#vectors).padStart(12, '0')}`
    const path = `dv/deletion_vector_${uuid}.bin`
    this.files[path] = Buffer.concat([Buffer.of(1), framed(data)])
    const pathOrInlineDv = root ? `${root}/${path}` : `dv${z85(Buffer.from(uuid.replaceAll('-', ''), 'hex'))}`
    return { storageType: root ? 'p' : 'u', pathOrInlineDv, offset: 1, ...sizes }
  }
}
