import { test } from 'vitest'
import type { Random } from '../fuzz/random.ts'
import { WRITTEN_FORM } from '../support/writer.ts'
import { compareWithDuckDb, inOurUnit, type RandomQuery } from './differential/compare.ts'
import { type RandomLeaf, type RandomTable, unnested } from './differential/random-table.ts'

interface RandomTerm {
  text: string
  sql: string
  isRounded?: boolean
}

const isNumeric = ({ type }: RandomLeaf) => /int|float|decimal/.test(type.kind)

function randomKey(leaf: RandomLeaf, random: Random): RandomTerm {
  const { path, sql, type } = leaf
  if (leaf.isKey) return { text: `key(${path})`, sql }
  if ((type.kind === 'date' || type.kind === 'timestamp') && !random.oneIn(4)) {
    const unit = random.pick(['year', 'month', 'day', 'hour', 'minute'])
    const text = `${unit}(${path})`
    if (type.kind === 'date') return { text, sql: `date_trunc('${unit}', ${sql})::DATE` }
    // Casting nanoseconds would round them, and a time zone would move the days.
    const micros = type.unit === 'ns' ? floorDivided(`epoch_ns(${sql})`, 1000n) : `epoch_us(${sql})`
    const floored = `epoch_us(date_trunc('${unit}', make_timestamp(${micros}::BIGINT)))`
    return { text, sql: { ms: `${floored} // 1000`, us: floored, ns: `${floored} * 1000` }[type.unit as string] }
  }
  if (!isNumeric(leaf) || (leaf.isExtreme && !type.kind.startsWith('float')) || random.oneIn(2)) {
    return { text: path, sql: inOurUnit(sql, type) }
  }
  const isExact = type.kind === 'decimal' || type.kind.endsWith('int64')
  const width = random.pick(isExact ? [1, 7, 1000] : [0.1, 2.5, 10, 1000])
  const text = `bin(${path}, ${width})`
  if (!isExact) return { text, sql: `floor(${sql}::DOUBLE / ${width}::DOUBLE) * ${width}::DOUBLE` }
  const units = BigInt(width) * 10n ** BigInt((type.scale as number) ?? 0)
  return { text, sql: `${floorDivided(`replace(${sql}::TEXT, '.', '')::HUGEINT`, units)} * ${units}` }
}

const floorDivided = (sql: string, divisor: bigint) =>
  `((${sql} - (${sql} % ${divisor} + ${divisor}) % ${divisor}) // ${divisor})`

function randomValue(leaf: RandomLeaf, random: Random, ops: string[]): RandomTerm {
  const { path, sql, type } = leaf
  const op = random.pick(isNumeric(leaf) && !leaf.isExtreme ? ops : ops.filter(op => op !== 'sum' && op !== 'avg'))
  const text = `${op}(${path})`
  if (op === 'countDistinct') return { text, sql: `count(DISTINCT ${sql})` }
  if (op === 'min' || op === 'max') return { text, sql: inOurUnit(`${op}(${sql})`, type) }
  return { text, sql: `${op}(${sql})`, isRounded: op === 'avg' || (op === 'sum' && type.kind.startsWith('float')) }
}

function randomAggregation({ leaves, rows }: RandomTable, random: Random): RandomQuery {
  const { lists } = random.pick(leaves)
  const onChain = leaves.filter(leaf => leaf.lists.every((list, i) => list === lists[i]))
  const innermost = onChain.filter(leaf => leaf.lists.length === lists.length)
  const used: RandomLeaf[] = []
  const pick = (among: (leaf: RandomLeaf) => boolean) => {
    const inner = innermost.filter(among)
    used.push(random.pick(inner.length > 0 && random.oneIn(2) ? inner : onChain.filter(among)))
    return used.at(-1)
  }
  const anyKey = () => randomKey(pick(Boolean), random)
  const keys = Array.from({ length: random.pick([0, 0, 1, 1, 1, 2, 2, 3]) }, anyKey)
  // Statistics can answer only where every value is one of the first three.
  const ops = ['count', 'min', 'max', ...(random.oneIn(3) ? [] : ['countDistinct', 'sum', 'sum', 'avg'])]
  const anyValue = () =>
    randomValue(
      pick(leaf => !leaf.isKey),
      random,
      ops,
    )
  const values = Array.from({ length: random.below(4) }, anyValue)
  if (random.oneIn(2) || keys.length + values.length === 0) values.push({ text: 'count(*)', sql: 'count(*)' })

  const terms = [...keys, ...values]
  const named = (some: RandomTerm[]) => Object.fromEntries(some.map(term => [`t${terms.indexOf(term)}`, term.text]))
  const sortable = terms.flatMap(({ isRounded }, i) => (isRounded ? [] : [`t${i}`]))
  const direction = () => random.pick(['', ' DESC', ' DESC NULLS FIRST', ' ASC NULLS FIRST'])
  const order = sortable.filter(() => random.oneIn(4)).map(name => name + direction())
  const page = random.oneIn(4) ? { offset: random.below(3), limit: random.pick([1, 5, 60]) } : {}
  const options = { by: named(keys), values: named(values), orderBy: order.join(', '), ...page }

  const someIds = () => Array.from({ length: Math.min(rows.length, 300) }, () => random.below(rows.length))
  const filters = [`id >= ${random.below(rows.length)}`, 'c0 IS NOT NULL', `id IN (${someIds()})`, 'c1 IS NULL']
  const where = random.oneIn(2) ? undefined : random.pick(filters)
  const window = random.oneIn(6) ? { offset: random.below(rows.length), limit: random.below(rows.length + 1) } : {}
  const limited = ({ offset = 0, limit = 1e9 }) => `LIMIT ${limit} OFFSET ${offset}`
  const scanned = `(FROM t WHERE ${where ?? 'true'} ORDER BY id ${limited(window)})`
  const depth = Math.max(0, ...used.map(leaf => leaf.lists.length))
  const fullOrder = [...order, ...Object.keys(options.by)]
  return {
    sql: `SELECT ${terms.map(({ sql }, i) => `${sql} AS t${i}`)} FROM ${unnested(lists.slice(0, depth), scanned)}
      GROUP BY ALL ${fullOrder.length > 0 ? `ORDER BY ${fullOrder}` : ''} ${limited(page)}`,
    shown: { where, ...window, options },
    run: async (source, route) =>
      (await source.scan({ ...route, where, ...window }).aggregate(options)).toRows(WRITTEN_FORM),
    rounded: terms.flatMap(({ isRounded }, i) => (isRounded ? [i] : [])),
  }
}

test('random aggregations give what DuckDB gives, on every route', () =>
  compareWithDuckDb({ tables: 10, queries: 16 }, randomAggregation))
