import * as arrow from 'apache-arrow'
import { locate } from '../common/errors.ts'
import { expand, withStructLayout } from '../compute/layout.ts'
import { type Batch, columnsOf } from '../vectors/batch.ts'
import { bytesVector } from '../vectors/create.ts'
import { childrenOf } from '../vectors/parts.ts'
import { trimLevel } from '../vectors/trim.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../vectors/vector.ts'
import { fixedSizeItems, valuesAs } from './export-values.ts'

/** `arrow.makeData` with a looser signature, since its overloads want a type that is known at compile time. */
const makeData = arrow.makeData as (members: { type: arrow.DataType; [member: string]: unknown }) => arrow.Data

/** Converts a batch to a RecordBatch. `schema` is what `exportSchema` gave for its fields. */
export function exportBatch(batch: Batch, schema: arrow.Schema): arrow.RecordBatch {
  const children = columnsOf(batch).map((column, i) => {
    try {
      return exportVector(column, schema.fields[i], 0)
    } catch (error) {
      throw locate(error, { path: [batch.schema[i].name] })
    }
  })
  const data = makeData({ type: new arrow.Struct(schema.fields), length: batch.numRows, nullCount: 0, children })
  // The constructor rebuilds the schema by name, which confuses two columns of the same name.
  return Object.assign(new arrow.RecordBatch(schema, data as arrow.Data<arrow.Struct>), { schema })
}

/** Converts a vector to Arrow data. `inheritedNulls` counts the rows where the enclosing struct is null. */
function exportVector(source: Vector, field: arrow.Field, inheritedNulls: number): arrow.Data {
  const { type } = field
  const { length } = source
  // Our children are null under a null struct, but a field that Arrow calls non-nullable must have no nulls at all.
  // Their slots are zero or empty, so they are valid values once the bitmap is gone.
  const hasNulls = source.nullCount > (field.nullable ? 0 : inheritedNulls)
  const base = {
    type,
    length,
    nullCount: hasNulls ? source.nullCount : 0,
    nullBitmap: hasNulls ? source.validity : undefined,
  }
  if (arrow.DataType.isDictionary(type)) return makeData({ ...base, ...dictionaryMembers(source, type.dictionary) })
  const vector = trimLevel(source.kind === 'dictionary' ? expand(source) : source)
  if (isBytesVector(vector)) return makeData({ ...base, valueOffsets: vector.offsets, data: vector.data })
  switch (vector.kind) {
    case 'null':
      return makeData(base)
    case 'list': {
      const [item] = type.children
      if (!arrow.DataType.isFixedSizeList(type)) {
        return makeData({ ...base, valueOffsets: vector.offsets, child: exportVector(vector.child, item, 0) })
      }
      const items = fixedSizeItems(vector, type.listSize)
      return makeData({ ...base, child: exportVector(items, item, vector.nullCount * type.listSize) })
    }
    case 'map': {
      const entry = type.children[0].type
      const children = childrenOf(vector).map((part, i) => exportVector(part, entry.children[i], 0))
      const child = makeData({ type: entry, length: vector.keys.length, nullCount: 0, children })
      return makeData({ ...base, valueOffsets: vector.offsets, child })
    }
    case 'struct':
    case 'variant': {
      const aligned = childrenOf(vector.kind === 'struct' ? withStructLayout(vector, 'aligned') : vector)
      const children = aligned.map((child, i) => exportVector(child, type.children[i], vector.nullCount))
      return makeData({ ...base, children })
    }
    default:
      return makeData({ ...base, data: valuesAs(vector as AnyFixedVector, type) })
  }
}

/** The exported form of each dictionary. IPC sends a dictionary again only when it is another object. */
const dictionaries = new WeakMap<Vector, arrow.Vector>()

/** Exports strings as indices and a dictionary. Plain strings are their own dictionary, with an entry per row. */
function dictionaryMembers(strings: Vector, type: arrow.DataType): { data: Int32Array; dictionary: arrow.Vector } {
  const entries = strings.kind === 'dictionary' ? strings.dictionary : strings
  let dictionary = dictionaries.get(entries)
  if (!dictionary) {
    // Index 0 must exist even when every row is null.
    const filled = entries.length > 0 ? entries : bytesVector(entries.type, new Int32Array(2), new Uint8Array(0))
    dictionary = new arrow.Vector([exportVector(filled, new arrow.Field('', type, false), filled.nullCount)])
    dictionaries.set(entries, dictionary)
  }
  if (strings.kind === 'dictionary') return { data: strings.indices, dictionary }
  return { data: new Int32Array(strings.length).map((_, row) => row), dictionary }
}
