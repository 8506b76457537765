// Small tables for tests, as bytes by path.
import { DeltaWriter, deltaField, logPath } from '../../../scripts/table-writers/delta.mjs'
import { IcebergWriter, icebergField } from '../../../scripts/table-writers/iceberg.mjs'
import { littleEndian } from '../../support/bytes.ts'
import { column, list, map, struct, writeParquet } from '../../support/writer.ts'

export * from '../../../scripts/table-writers/delta.mjs'
export * from '../../../scripts/table-writers/iceberg.mjs'

/** A node of the Parquet writer, with a field id. */
export const withId = (fieldId: number, node) => ({ ...node, annotation: { ...node.annotation, fieldId } })
export const range = (start: number, end: number) => Array.from({ length: end - start }, (_, i) => start + i)

/** A file of the one int32 column `id`, whose field id is 1. */
export const idFile = (ids: number[], options?) =>
  writeParquet(
    [withId(1, column('id', 'int32'))],
    ids.map(id => ({ id })),
    options,
  )

export const idsOf = async (source, options?) => (await source.scan(options).toRows()).map(row => row.id)

/** A Delta table whose version N, from 1, adds a file with the one id N. */
export function countingDelta(versions: number) {
  const table = new DeltaWriter([deltaField('id', 'integer')])
  const adds = range(1, versions + 1).map(id =>
    table.add(`part-${id}.parquet`, idFile([id]), { stats: { numRecords: 1, minValues: { id }, maxValues: { id } } }),
  )
  for (const add of adds) table.commit([add])
  const actionsAt = (version: number) => [
    { protocol: table.protocol },
    { metaData: table.metaData },
    ...adds.slice(0, version),
  ]
  return {
    table,
    files: table.files,
    actionsAt,
    /** Writes a classic checkpoint and, with `clean`, deletes the commits before it. */
    checkpoint(version: number, { clean = false } = {}) {
      table.files[logPath(version, 'checkpoint.parquet')] = checkpointFile(actionsAt(version))
      table.files['_delta_log/_last_checkpoint'] = Buffer.from(JSON.stringify({ version }))
      if (clean) for (const old of range(0, version)) delete table.files[logPath(old)]
      return this
    },
  }
}

/** An Iceberg table whose snapshot N, from 1, adds a file with the one id N. */
export function countingIceberg(snapshots: number, options?) {
  const table = new IcebergWriter([icebergField(1, 'id', 'int')], options)
  for (const id of range(1, snapshots + 1)) {
    const bounds = { 1: littleEndian(id, 4) }
    table.commit([table.file(`data/${id}.parquet`, idFile([id]), 1, { lower_bounds: bounds, upper_bounds: bounds })])
  }
  return table
}

const text = (name: string) => column(name, 'string')
const textMap = (name: string) => map(name, column('key', 'string', { required: true }), text('value'))

/** `typedStats` are the nodes of `add.stats_parsed`, if it is to be there. */
export function checkpointFile(actions, typedStats?) {
  const fields = [
    struct('protocol', [column('minReaderVersion', 'int32'), list('readerFeatures', text('element'))]),
    struct('metaData', [
      text('id'),
      text('schemaString'),
      list('partitionColumns', text('element')),
      textMap('configuration'),
    ]),
    struct('add', [
      text('path'),
      textMap('partitionValues'),
      text('stats'),
      ...(typedStats ? [struct('stats_parsed', typedStats)] : []),
    ]),
    struct('sidecar', [text('path')]),
  ]
  const rows = actions.map(({ add, metaData, ...others }) => ({
    ...others,
    add: add && { ...add, partitionValues: Object.entries(add.partitionValues) },
    metaData: metaData && { ...metaData, configuration: Object.entries(metaData.configuration) },
  }))
  return writeParquet(fields, rows)
}

/** The same files in a subfolder. */
export const under = (folder: string, files) =>
  Object.fromEntries(Object.entries(files).map(([path, bytes]) => [`${folder}/${path}`, bytes]))
