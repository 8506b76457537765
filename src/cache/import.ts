import type { Field } from '../common/data-type.ts'
import { badQuery, ParquetError } from '../common/errors.ts'
import { stepsOf } from '../common/field-path.ts'
import { conform } from '../compute/conform.ts'
import { arrowHintOf, withArrowHint } from '../schema/arrow-hint.ts'
import { findByName } from '../schema/find-by-name.ts'
import { type Batch, columnsOf, defaultsOf } from '../vectors/batch.ts'
import type { Vector } from '../vectors/vector.ts'
import { dataOf, type NodeData, sizeOf, takeApart } from './node-data.ts'
import { firstPathMissing, NodeTree, withChildFields } from './nodes.ts'
import type { ImportOptions } from './options.ts'
import { combineKeys } from './ordering.ts'
import { StatisticsPass } from './statistics/batch.ts'
import { Segment, type Store } from './store.ts'
import type { StoredTable } from './stored-table.ts'

/** Fills one table, batch by batch. */
export class Importer {
  readonly #store: Store
  /** Whether nobody else has the batches, so that their buffers can be kept as they are. */
  readonly #adopt: boolean
  readonly #pass: StatisticsPass
  readonly #countedDictionaries = new WeakSet<Vector>()
  /** The last schema that was found to match the table's. */
  #matching: readonly Field[]

  constructor(
    readonly table: StoredTable,
    store: Store,
    adopt: boolean,
  ) {
    this.#store = store
    this.#adopt = adopt
    this.#pass = new StatisticsPass(table.tree)
    this.#matching = table.tree.schema
  }

  add(batch: Batch, choice: NonNullable<ImportOptions['statistics']>): void {
    const { table } = this
    const vectors = this.#columnsOf(batch)
    table.values ??= defaultsOf(batch)
    if (batch.numRows === 0) return
    const withStatistics = typeof choice === 'function' ? choice(batch, table.batches.length) : choice
    table.checkNotDropped()
    const { tree } = table
    const data: NodeData[] = []
    for (const [i, column] of tree.select(tree.schema).entries()) {
      if (vectors[i]?.length !== batch.numRows) {
        throw badQuery(`Column "${column.node.path[0]}" does not have the ${batch.numRows} rows of its batch`)
      }
      takeApart(column, vectors[i], (node, own) => {
        data[node.index] = table.dictionaries.own(node, own, this.#adopt)
      })
    }
    if (!withStatistics) this.#pass.skip()
    const statistics = withStatistics ? this.#pass.add(batch.numRows, data) : undefined
    const segments = tree.nodes.map(node => new Segment(node, data[node.index].length, sizeOf(data[node.index]), table))
    table.add(batch.numRows, segments, statistics)
    for (const [i, segment] of segments.entries()) {
      const { dictionary } = data[i]
      if (dictionary && !this.#countedDictionaries.has(dictionary)) {
        this.#countedDictionaries.add(dictionary)
        table.byteLength += sizeOf(dataOf(dictionary))
      }
      this.#store.put(segment, data[i])
    }
  }

  finish(): StoredTable {
    const { table } = this
    table.checkNotDropped()
    table.ordering = combineKeys(table.ordering, this.#pass.ordering())
    return table
  }

  /** Returns a batch's columns in the table's schema. The leaves must match, in any order and any lossless type. */
  #columnsOf(batch: Batch): readonly Vector[] {
    const vectors = columnsOf(batch)
    const { schema } = this.table.tree
    if (batch.schema === this.#matching || JSON.stringify(batch.schema) === JSON.stringify(schema)) {
      this.#matching = batch.schema
      return vectors
    }
    checkSameLeaves(schema, batch.schema)
    checkSameLeaves(batch.schema, schema)
    const relaxed = schema.map(field => allowNullsOf(findByName(batch.schema, field.name) as Field, field))
    for (const [i, field] of schema.entries()) withArrowHint([relaxed[i]], arrowHintOf(field) ?? new Map())
    this.table.tree = new NodeTree(relaxed)
    const byName = new Map(batch.schema.map((field, i) => [field.name, vectors[i]]))
    return relaxed.map(({ name, type }) => conform(byName.get(name) as Vector, type, [name]))
  }
}

function checkSameLeaves(fields: readonly Field[], others: readonly Field[]): void {
  const path = firstPathMissing(fields, others)
  if (!path) return
  throw new ParquetError('BAD_QUERY', 'The batches differ in their schema: only some have this field', { path })
}

/** `field`, made nullable wherever `other` is. */
function allowNullsOf(other: Field, field: Field): Field {
  const counterparts = new Map(stepsOf(other.type))
  const children = stepsOf(field.type).map(([step, child]) => allowNullsOf(counterparts.get(step) ?? child, child))
  return { ...field, type: withChildFields(field.type, children), nullable: field.nullable || other.nullable }
}
