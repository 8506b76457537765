import { test } from 'vitest'
import type { Random } from '../fuzz/random.ts'
import { WRITTEN_FORM } from '../support/writer.ts'
import { compareWithDuckDb, inOurUnit, type RandomQuery } from './differential/compare.ts'
import type { RandomTable } from './differential/random-table.ts'

/** Picks `id` and some leaves outside lists, and gives the function that lays our nested rows out as DuckDB's. */
function randomColumns({ leaves }: RandomTable, random: Random) {
  const chosen = leaves.filter(leaf => leaf.lists.length === 0 && leaf.path !== 'id' && random.oneIn(3))
  const columns = ['id', ...chosen.map(leaf => leaf.path)]
  const valueAt = (row, path: string) => path.split('.').reduce((value, name) => value?.[name] ?? null, row)
  return {
    columns,
    sql: ['id', ...chosen.map(leaf => inOurUnit(leaf.sql, leaf.type))].join(),
    flatten: table => table.toRows(WRITTEN_FORM).map(row => columns.map(path => valueAt(row, path))),
  }
}

function randomOrder(table: RandomTable, random: Random): RandomQuery {
  const { length } = table.rows
  const flat = table.leaves.filter(leaf => leaf.lists.length === 0)
  const keys = Array.from({ length: random.pick([1, 1, 2, 3]) }, () => ({
    leaf: random.oneIn(6) ? { path: 'id', sql: 'id' } : random.pick(flat),
    direction: random.pick(['', ' DESC', ' DESC NULLS FIRST', ' ASC NULLS FIRST']),
  }))
  const options = {
    where: random.pick([undefined, undefined, `id >= ${random.below(length)}`, 'c0 IS NOT NULL']),
    orderBy: keys.map(({ leaf, direction }) => leaf.path + direction).join(', '),
    offset: random.pick([0, 0, 2, random.below(length)]),
    limit: random.pick([undefined, 1, 3, 20, 100_000, random.below(length)]),
    fullBatches: random.oneIn(4),
  }
  const { columns, sql, flatten } = randomColumns(table, random)
  return {
    sql: `SELECT ${sql} FROM t WHERE ${options.where ?? 'true'}
      ORDER BY ${keys.map(({ leaf, direction }) => leaf.sql + direction)}, id
      LIMIT ${options.limit ?? length} OFFSET ${options.offset}`,
    shown: { ...options, columns },
    run: async (source, route) => flatten(await source.scan({ ...route, ...options, columns }).toTable()),
  }
}

function randomTake(table: RandomTable, random: Random): RandomQuery {
  const positions = Array.from({ length: random.pick([1, 7, 300]) }, () => random.below(table.rows.length))
  const { columns, sql, flatten } = randomColumns(table, random)
  return {
    sql: `SELECT ${sql} FROM unnest([${positions}]) WITH ORDINALITY AS wanted(id, place) JOIN t USING (id) ORDER BY place`,
    shown: { positions, columns },
    run: async (source, route) => flatten(await source.take(positions, { ...route, columns })),
  }
}

test('random orders and takes give what DuckDB gives, on every route', () =>
  compareWithDuckDb({ tables: 5, queries: 12 }, (table, random) =>
    random.oneIn(7) ? randomTake(table, random) : randomOrder(table, random),
  ))
