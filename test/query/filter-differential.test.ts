import { test } from 'vitest'
import type { Random } from '../fuzz/random.ts'
import { compareWithDuckDb, type RandomQuery } from './differential/compare.ts'
import { type RandomLeaf, type RandomTable, unnested } from './differential/random-table.ts'

interface Written {
  text: string
  sql: string
}

const SYMBOLS = ['=', '!=', '<', '<=', '>', '>=']
const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`
const isFloat = ({ type }: RandomLeaf) => type.kind.startsWith('float')
/** Leaves of one family compare exactly in DuckDB too. */
const familyOf = ({ type }: RandomLeaf) => (/int|float|decimal/.test(type.kind) ? 'number' : JSON.stringify(type))

function randomPattern({ path, sql, pool }: RandomLeaf, random: Random): Written {
  const piece = () => {
    const characters = [...(random.pick(pool) as string).replaceAll('\0', '')]
    const part = characters.slice(random.oneIn(2) ? 0 : -1 - random.below(20)).slice(0, 1 + random.below(20))
    return (random.oneIn(3) ? part.join('').toUpperCase() : part.join('')).replace(/[%_]/g, '!$&')
  }
  const pattern = random.pick(['%x%', '%x%', '%x', 'x%', 'x', 'x%x', '%x%x%']).replace(/x/g, piece)
  const operation = `${random.pick(['LIKE', 'ILIKE', 'NOT ILIKE'])} ${quoted(pattern)} ESCAPE '!'`
  return { text: `${path} ${operation}`, sql: `${sql} ${operation}` }
}

function randomPair(leaf: RandomLeaf, other: RandomLeaf, random: Random): Written {
  const symbol = random.pick(SYMBOLS)
  const operand = ({ sql, type }: RandomLeaf) => {
    if (familyOf(leaf) !== 'number') return sql
    if (isFloat(leaf) || isFloat(other))
      return type.kind.startsWith('float') ? `${sql}::DOUBLE` : `${sql}::TEXT::DOUBLE`
    // No decimal type of DuckDB's holds both sides, so whole parts are compared, and then fractions.
    const fraction = `sign(${sql}) * rpad(split_part(${sql}::TEXT, '.', 2), 30, '0')::HUGEINT`
    return `CASE WHEN ${sql} IS NOT NULL THEN [trunc(${sql})::HUGEINT, ${fraction}] END`
  }
  return { text: `${leaf.path} ${symbol} ${other.path}`, sql: `${operand(leaf)} ${symbol} ${operand(other)}` }
}

/** A test of `leaf`, perhaps against one of `others`. */
function randomTest(leaf: RandomLeaf, others: RandomLeaf[], random: Random): Written {
  if (leaf.type.kind === 'string' && !random.oneIn(3)) return randomPattern(leaf, random)
  const kin = others.filter(other => other !== leaf && familyOf(other) === familyOf(leaf))
  if (kin.length > 0 && !random.oneIn(4)) return randomPair(leaf, random.pick(kin), random)
  // A null test that names a map is of the map itself, not of its values.
  if (leaf.lists.some(list => list.startsWith('map_'))) return randomPair(leaf, leaf, random)
  const operation = /int/.test(leaf.type.kind) ? `${random.pick(SYMBOLS)} ${random.pick(leaf.pool)}` : 'IS NOT NULL'
  return { text: `${leaf.path} ${operation}`, sql: `${leaf.sql} ${operation}` }
}

function combined(random: Random, depth: number, part: () => Written): Written {
  if (depth === 0 || random.oneIn(4)) return part()
  const [a, b] = [0, 1].map(() => combined(random, depth - 1, part))
  const [not, word] = [random.pick(['', '', 'NOT ']), random.pick(['AND', 'OR'])]
  return { text: `${not}(${a.text} ${word} ${b.text})`, sql: `${not}(${a.sql} ${word} ${b.sql})` }
}

/** Every test is of the innermost elements, and may compare them with a value further out. */
function randomAny(leaves: RandomLeaf[], { lists }: RandomLeaf, random: Random): Written {
  const onChain = leaves.filter(leaf => leaf.lists.every((list, i) => list === lists[i]))
  const innermost = onChain.filter(leaf => leaf.lists.length === lists.length)
  const { text, sql } = combined(random, 2, () => randomTest(random.pick(innermost), onChain, random))
  return { text: `any(${text})`, sql: `id IN (SELECT id FROM ${unnested(lists)} WHERE ${sql})` }
}

/** The leaf as a value of the row, by a position in each of its lists; or the length of one of those. */
function positioned(leaf: RandomLeaf, random: Random): RandomLeaf {
  let [path, sql] = ['', '']
  for (const list of leaf.lists) {
    const [, isMap, own] = /^(map_entries\()?(?:u\d+)?(.*?)\)?$/.exec(list)
    if (isMap || random.oneIn(4)) {
      const lengthSql = `${isMap ? 'cardinality' : 'len'}(${sql}${own})`
      return {
        ...leaf,
        path: `len(${path}${own})`,
        sql: lengthSql,
        type: { kind: 'int32' },
        pool: [0, 1, 2, 3],
        lists: [],
      }
    }
    const index = random.pick([0, 0, 1, 3, -1, -2])
    path += `${own}[${index}]`
    sql += `${own}[${index < 0 ? index : index + 1}]`
  }
  const rest = leaf.sql.replace(/^u\d+/, '')
  return { ...leaf, path: path + rest, sql: sql + rest, lists: [] }
}

function randomFilter(table: RandomTable, random: Random): RandomQuery {
  const leaves = table.leaves.filter(leaf => !leaf.isKey)
  const { text, sql } = combined(random, random.below(3), () => {
    const leaf = random.pick(leaves)
    if (leaf.lists.length > 0 && random.oneIn(2)) return randomAny(leaves, leaf, random)
    return randomTest(
      positioned(leaf, random),
      leaves.map(other => positioned(other, random)),
      random,
    )
  })
  return {
    sql: `SELECT id FROM t WHERE ${sql} ORDER BY id`,
    shown: text,
    run: (source, route) => source.scan({ ...route, columns: ['id'], where: text }).toRows(),
  }
}

test('random filters give what DuckDB gives, on every route', () =>
  compareWithDuckDb({ tables: 8, queries: 14 }, randomFilter))
