// The parsers of table logs: Avro, deletion vectors, and whole tables of which one file is damaged.
import { writeAvro } from '../../../scripts/table-writers/avro.mjs'
import { framed, vectorData } from '../../../scripts/table-writers/deletion-vectors.mjs'
import { countRows } from '../../../src/common/row-ranges.ts'
import { open, UNTRUSTED_LIMITS } from '../../../src/index.ts'
import { AvroReader } from '../../../src/tables/encodings/avro.ts'
import { parseDeletionVector } from '../../../src/tables/encodings/deletion-vector.ts'
import { unpackRanges } from '../../../src/tables/rows/packed-ranges.ts'
import { littleEndian, utf8 } from '../../support/bytes.ts'
import { column, writeParquet } from '../../support/writer.ts'
import { AVRO_CODECS } from '../../tables/support/avro-codecs.ts'
import { bucketOf } from '../../tables/support/s3.ts'
import {
  checkpointFile,
  DeltaWriter,
  deltaField,
  deltaStruct,
  IcebergWriter,
  icebergField,
  idFile,
  logPath,
  range,
  withId,
} from '../../tables/support/tables.ts'
import { attempt, drain, Finding, REFUSED } from '../judge.ts'
import { mutateBytes } from '../mutate.ts'
import type { Random } from '../random.ts'
import type { Target } from '../target.ts'

const ODD_VALUES = [
  null,
  true,
  -1,
  0,
  1.5,
  2 ** 53,
  1e300,
  '',
  '..',
  '%',
  '\ud800',
  'int',
  'identity',
  [],
  [null],
  {},
  { toString: 1 },
]

/** The same JSON with one value replaced, or left out. JSON inside a string is entered too. */
function mutateJson(random: Random, value) {
  if (typeof value === 'string' && /^[[{].*[\]}]$/.test(value) && !random.oneIn(8)) {
    return JSON.stringify(mutateJson(random, JSON.parse(value)))
  }
  const keys = typeof value === 'object' && value ? Object.keys(value) : []
  if (keys.length === 0 || random.oneIn(10)) return random.oneIn(8) ? undefined : random.pick(ODD_VALUES)
  const key = random.pick(keys)
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: mutateJson(random, value[key]) })
}

const RECORD = {
  type: 'record',
  name: 'r',
  fields: Object.entries({
    n: 'long',
    s: ['null', 'string'],
    f: { type: 'fixed', name: 'f', size: 2 },
    bounds: {
      type: 'array',
      items: {
        type: 'record',
        name: 'kv',
        fields: [
          { name: 'key', type: 'int' },
          { name: 'value', type: 'bytes' },
        ],
      },
    },
    list: { type: 'array', items: 'double' },
  }).map(([name, type]) => ({ name, type })),
}
const RECORDS = range(0, 5).map(i => ({
  n: -(9n ** BigInt(4 * i)),
  s: i % 2 ? 'é' : null,
  f: 'ab',
  bounds: [{ key: i, value: 'xyz' }],
  list: [i],
}))

export const avro: Target = {
  weight: 2,
  generate(random) {
    const { name, compress } = random.pick(AVRO_CODECS)
    // Damage before compression reaches the records, and damage after it the container.
    const isInside = random.oneIn(2)
    const codec = { name, compress: bytes => compress(isInside ? mutateBytes(random, bytes) : bytes) }
    const bytes = writeAvro(RECORD, RECORDS, { codec })
    return { bytes: isInside ? bytes : mutateBytes(random, bytes), plan: {} }
  },
  run: async bytes =>
    (await attempt(() => new AvroReader(field => field.name, UNTRUSTED_LIMITS).read(bytes))) !== REFUSED,
}

const ROW_SETS = [
  [1, 5, 70_000, 2 ** 33],
  [...range(0, 90), ...range(1, 6).map(i => i << 16)],
  range(0, 5000).map(i => 2 * i),
]

export const roaring: Target = {
  weight: 1,
  generate(random) {
    const rows = random.pick(ROW_SETS)
    return { bytes: mutateBytes(random, vectorData(rows)), plan: { cardinality: rows.length } }
  },
  async run(bytes, { cardinality }) {
    const ranges = await attempt(() => unpackRanges(parseDeletionVector(bytes, cardinality, UNTRUSTED_LIMITS)))
    if (ranges === REFUSED) return false
    if (ranges.some((bound, i) => bound <= ranges[i - 1]) || countRows(ranges) !== cardinality) {
      throw new Finding('A deletion vector gave ranges that are out of order, or too few or many')
    }
    return true
  },
}

function deltaFiles() {
  const nested = deltaStruct([
    deltaField('m', { type: 'map', keyType: 'string', valueType: { type: 'array', elementType: 'date' } }),
  ])
  const id = deltaField('id', 'long', { 'delta.typeChanges': [{ fromType: 'integer', toType: 'long' }] })
  const table = new DeltaWriter([id, deltaField('part', 'decimal(4,1)'), deltaField('s', nested)], {
    partitionColumns: ['part'],
    features: ['deletionVectors'],
  })
  const stats = { numRecords: 3, minValues: { id: 1 }, maxValues: { id: 3 }, nullCount: { id: 0 } }
  const add = (name, deletionVector?) =>
    table.add(name, idFile([1, 2, 3]), { stats, partitionValues: { part: '1.5' }, deletionVector })
  const metadata = [{ protocol: table.protocol }, { metaData: table.metaData }]
  table.files[logPath(0, 'checkpoint.parquet')] = checkpointFile([...metadata, add('a.parquet')])
  const inline = table.deletionVector([0], { inline: true })
  return table.commit([
    ...metadata,
    { remove: { path: 'a.parquet' } },
    add('a.parquet', inline),
    add('b.parquet', table.deletionVector([1])),
  ]).files
}

function icebergFiles() {
  const tags = icebergField(3, 'tags', { type: 'list', 'element-id': 4, element: 'uuid' }, { 'initial-default': [] })
  const table = new IcebergWriter(
    [icebergField(1, 'id', 'long'), icebergField(2, 'part', 'decimal(4,1)', { 'initial-default': '2.5' }), tags],
    {
      spec: [
        [1, 'truncate[10]', 'long'],
        [2, 'identity', 'bytes'],
      ],
      properties: { 'schema.name-mapping.default': '[{"field-id":1,"names":["id"]}]' },
      codec: AVRO_CODECS[0],
    },
  )
  const partition = [0, Uint8Array.of(15)]
  const metrics = {
    lower_bounds: { 1: littleEndian(1, 4) },
    upper_bounds: { 1: littleEndian(3, 8) },
    null_value_counts: { 1: 0 },
  }
  const [a, b] = ['a', 'b'].map(name => table.file(`data/${name}`, idFile([1, 2, 3]), 3, { partition, ...metrics }))
  const positions = writeParquet(
    [withId(2147483546, column('file_path', 'string')), withId(2147483545, column('pos', 'int64'))],
    [{ file_path: a.file_path, pos: 0n }],
  )
  const vector = framed(vectorData([2]))
  const place = {
    file_format: 'PUFFIN',
    content_offset: 0,
    content_size_in_bytes: vector.length,
    referenced_data_file: b.file_path,
  }
  table
    .commit([a, b], { withList: false })
    .commit([
      table.file('data/p', positions, 1, { content: 1, partition }),
      table.file('data/v', vector, 1, { content: 1, partition, ...place }),
      table.file('data/e', idFile([2]), 1, { content: 2, partition, equality_ids: [1] }),
    ])
  // With short ids, the metadata survives JSON.parse.
  const files = table.finish()
  files['metadata/v1.metadata.json'] = utf8(
    String(files['metadata/v1.metadata.json']).replaceAll('461168601842738', ''),
  )
  return files
}

/** `paths` matches the files to damage. */
function tableTarget(files, paths: RegExp): Target {
  const targets = Object.keys(files).filter(path => paths.test(path))
  return {
    weight: 3,
    generate(random) {
      const path = random.oneIn(2) ? targets.find(path => path.endsWith('.json')) : random.pick(targets)
      if (!path.endsWith('.json') || random.oneIn(8)) return { bytes: mutateBytes(random, files[path]), plan: { path } }
      const lines = Buffer.from(files[path]).toString().trim().split('\n')
      const at = random.below(lines.length)
      lines[at] = JSON.stringify(mutateJson(random, JSON.parse(lines[at])))
      return { bytes: utf8(lines.join('\n')), plan: { path } }
    },
    async run(bytes, { path }) {
      const { options } = bucketOf({ ...files, [path]: bytes })
      const outcome = await attempt(async () => {
        const dataset = await open('s3://lake/', { ...options, limits: UNTRUSTED_LIMITS })
        await dataset.table.history()
        await drain(dataset.scan())
        await drain(dataset.scan({ where: 'id = 3 AND part > 1' }))
        await dataset.scan().count()
      })
      return outcome !== REFUSED
    },
  }
}

export const deltaLog = tableTarget(deltaFiles(), /1\.json|checkpoint|\.bin/)
export const icebergMetadata = tableTarget(icebergFiles(), /^metadata|data\/[pve]/)
