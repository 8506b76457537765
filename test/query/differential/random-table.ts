// Random nested tables whose values repeat, in the types that DuckDB reads without loss.
import type { Random } from '../../fuzz/random.ts'
import { utf8 } from '../../support/bytes.ts'
import { LEAF_TYPES, type LeafTypeName } from '../../support/leaf-types.ts'
import { column, list, map, type Node, struct } from '../../support/schema.ts'

/** A leaf of a random table, and the ways to it. */
export interface RandomLeaf {
  /** As Intarsia names it. For the keys of a map, this is the map. */
  path: string
  isKey: boolean
  /** As DuckDB names it, in a query whose FROM is `unnested(lists)`. */
  sql: string
  /** The SQL of the lists and maps on the way, outermost first. Each may name an item of the one before. */
  lists: string[]
  type: { kind: string; [detail: string]: unknown }
  /** Whether sums of its values may overflow, or depend on their order. */
  isExtreme: boolean
  /** The values that it draws from, in WRITTEN_FORM. */
  pool: unknown[]
}

export interface RandomTable {
  /** The first is `id`, the row's position as an int32. */
  fields: Node[]
  rows: Record<string, unknown>[]
  leaves: RandomLeaf[]
}

const TYPES =
  `boolean int8 int16 int32 int32 int64 int64 uint8 uint16 uint32 uint64 float32 float64 float64 string string
  string binary fixedBinary uuid decimalInt32 decimalInt64 decimalFixed decimalFixed128 date date timeUs timestampMs
  timestampUs timestampNs`.split(/\s+/) as LeafTypeName[]
const TEXTS = ['', 'a', 'a\0', 'A', 'ab', 'é', '\uff5e', '😀', '__proto__', 'constructor', 'null', "it's", '%_']
const PREFIXES = ['', '', 'fifteen letters', 'a prefix of over thirty-two bytes/']
const FLOATS = [0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 2 ** -149, -1, 3e38]

/** The table `t`, with a row for each item of the last of these lists. The items are named u0, u1 and so on. */
export function unnested(lists: string[], from = 't'): string {
  return lists.reduce((inner, sql, i) => `(SELECT *, unnest(${sql}) AS u${i} FROM ${inner})`, from)
}

function integer(random: Random, bits: number): bigint {
  let value = 0n
  for (let left = bits; left > 0; left -= 16) value = (value << 16n) | BigInt(random.below(2 ** 16))
  return BigInt.asUintN(bits, value)
}

/** `spread` is about how many bits the values of one column differ in. */
function randomValue(random: Random, type: RandomLeaf['type'], spread: number, isExtreme: boolean): unknown {
  const around = (bits: number) => integer(random, bits) - 2n ** BigInt(bits - 1)
  const within = (low: bigint, high: bigint) => {
    if (isExtreme) return random.pick([low, high, 0n, low + (integer(random, 130) % (high - low))])
    const value = low < 0n ? around(spread) : integer(random, spread)
    return value % high
  }
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(type.kind) ?? []
  if (bits) {
    const low = unsigned ? 0n : -(2n ** BigInt(+bits - 1))
    const value = within(low, low + 2n ** BigInt(bits) - 1n)
    return bits === '64' ? value : Number(value)
  }
  const text = () =>
    random.pick(PREFIXES) + (random.oneIn(3) ? random.pick(TEXTS) : integer(random, spread).toString(36))
  switch (type.kind) {
    case 'boolean':
      return random.oneIn(2)
    case 'float32':
    case 'float64': {
      const value = isExtreme && random.oneIn(2) ? random.pick(FLOATS) : Number(around(Math.min(spread, 24))) / 100
      return type.kind === 'float32' ? Math.fround(value) : value
    }
    case 'string':
      return text()
    case 'binary':
      return random.oneIn(2) ? utf8(text()) : Uint8Array.of(random.pick([0, 127, 128, 255]), random.below(256))
    case 'fixedBinary':
      return Uint8Array.from({ length: 5 }, () => random.pick([0, 1, 128, 255]))
    case 'uuid':
      return integer(random, 128)
        .toString(16)
        .padStart(32, '0')
        .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
    case 'decimal':
      return within(1n - 10n ** BigInt(type.precision as number), 10n ** BigInt(type.precision as number) - 1n)
    case 'date':
      return Number(around(Math.min(spread, 19)))
    case 'time':
      return integer(random, 36)
    default: {
      const perSecond = { ms: 10n ** 3n, us: 10n ** 6n, ns: 10n ** 9n }[type.unit as string] as bigint
      return around(Math.min(spread + 6, 33)) * perSecond + (random.oneIn(2) ? 0n : integer(random, 30) % perSecond)
    }
  }
}

type Place = Pick<RandomLeaf, 'path' | 'sql' | 'lists'> & { passesMap?: boolean }

export function randomTable(random: Random): RandomTable {
  // Some tables are longer than the chunks that kernels take.
  const numRows = random.pick([1, 30, 200, 200, 700, 700, 5000])
  const id = { path: 'id', isKey: false, sql: 'id', lists: [], type: { kind: 'int32' }, isExtreme: false }
  const leaves: RandomLeaf[] = [{ ...id, pool: Array.from({ length: numRows }, (_, row) => row) }]

  function leaf(name: string, place: Place, required: boolean, isKey = false) {
    const typeName = isKey ? random.pick(['string', 'string', 'int32', 'date'] as const) : random.pick(TYPES)
    const type = LEAF_TYPES[typeName].dataType
    const [spread, isExtreme] = [random.pick([3, 8, 14, 22, 40]), random.oneIn(4)]
    const pool = Array.from({ length: random.pick([1, 3, 12, 12, 100, numRows]) }, () =>
      randomValue(random, type, spread, isExtreme),
    )
    // Only the keys of the first map after a path's last name can be asked for.
    if (!(isKey && place.passesMap)) leaves.push({ ...place, isKey, type, isExtreme, pool })
    // Values that come in runs give row groups bounds that prune, and that answer for a group.
    const inRuns = !isKey && random.oneIn(3)
    const draw = (row: number) => (inRuns ? pool[Math.floor((row * pool.length) / numRows)] : random.pick(pool))
    return { node: column(name, typeName, { required }), draw }
  }

  function field(name: string, place: Place, depth: number): { node: Node; draw(row: number): unknown } {
    const nullEvery = random.pick([0, 0, 1e9, 1e9, 10, 3, 1.1])
    const { node, draw } = shape(name, place, depth, nullEvery === 0)
    return { node, draw: row => (nullEvery > 0 && random.below(1e6) * nullEvery < 1e6 ? null : draw(row)) }
  }

  function shape(name: string, place: Place, depth: number, required: boolean) {
    const kind = depth === 0 ? 'leaf' : random.pick(['leaf', 'struct', 'struct', 'list', 'list', 'map'])
    if (kind === 'leaf') return leaf(name, place, required)
    const { path, sql, lists } = place
    if (kind === 'struct') {
      const names = ['a', 'b', 'c'].slice(0, 1 + random.below(3))
      const parts = names.map(part => field(part, { path: `${path}.${part}`, sql: `${sql}.${part}`, lists }, depth - 1))
      const nodes = parts.map(part => part.node)
      return {
        node: struct(name, nodes, { required }),
        draw: (row: number) => Object.fromEntries(parts.map((part, i) => [names[i], part.draw(row)])),
      }
    }
    const item = `u${lists.length}`
    const most = lists.length === 0 && numRows < 5000 ? random.pick([2, 4, 20]) : 3
    const some = draw => Array.from({ length: random.below(most + 1) }, draw)
    if (kind === 'list') {
      const element = field('element', { ...place, sql: item, lists: [...lists, sql] }, depth - 1)
      return { node: list(name, element.node, { required }), draw: (row: number) => some(() => element.draw(row)) }
    }
    const entries = [...lists, `map_entries(${sql})`]
    const key = leaf('key', { ...place, sql: `${item}.key`, lists: entries }, true, true)
    const value = field('value', { path, sql: `${item}.value`, lists: entries, passesMap: true }, depth - 1)
    return {
      node: map(name, key.node, value.node, { required }),
      draw: (row: number) => [...new Set(some(() => key.draw(row)))].map(each => [each, value.draw(row)]),
    }
  }

  const columns = [0, 0, 0, 0, 1, 2, 3].map((depth, i) =>
    field(`c${i}`, { path: `c${i}`, sql: `c${i}`, lists: [] }, depth),
  )
  return {
    fields: [column('id', 'int32', { required: true }), ...columns.map(({ node }) => node)],
    rows: Array.from({ length: numRows }, (_, id) => ({
      id,
      ...Object.fromEntries(columns.map(({ node, draw }) => [node.name, draw(id)])),
    })),
    leaves,
  }
}
