// Random rows and predicates, with answers worked out one row at a time and without the code under test.
// Here every whole-number type holds bigints, strings are strings, structs objects, lists arrays and maps pairs.
import fc from 'fast-check'
import { and, any, col, not, or } from '../../src/filter/predicate.ts'

export const field = (name, type) => ({ name, type: typeof type === 'string' ? { kind: type } : type, nullable: true })
export const struct = (...fields) => ({ kind: 'struct', fields })
export const list = type => ({ kind: 'list', item: field('element', type) })
export const map = (key, value) => ({
  kind: 'map',
  key: { ...field('key', key), nullable: false },
  value: field('value', value),
})

const decimalText = (digits, scale) => {
  const text = String(digits < 0n ? -digits : digits).padStart(scale + 1, '0')
  return `${digits < 0n ? '-' : ''}${text.slice(0, -scale)}.${text.slice(-scale)}`
}

function wholeRange({ kind, precision }) {
  if (kind === 'decimal') return [1n - 10n ** BigInt(precision), 10n ** BigInt(precision) - 1n]
  if (kind === 'date') return [-100_000n, 100_000n]
  if (kind === 'timestamp') return [-(10n ** 15n), 10n ** 15n]
  const count = 1n << BigInt(kind.match(/\d+/)[0])
  return kind.startsWith('u') ? [0n, count - 1n] : [-count / 2n, count / 2n - 1n]
}

const FLOATS = [0, -0, 1, -1, 1.5, 2, -2.5, 1024, Number.NaN, Infinity, -Infinity]
const STRINGS = ['', 'a', 'a\0', 'ab', 'abc', 'b', "it's", 'é', '\uffff', '😀', 'a'.repeat(70), `${'a'.repeat(70)}b`]

function leafValue(type) {
  if (type.kind === 'boolean') return fc.boolean()
  if (type.kind === 'string') return fc.constantFrom(...STRINGS)
  if (type.kind === 'float16') return fc.constantFrom(...FLOATS)
  if (type.kind.startsWith('float')) {
    return fc.constantFrom(...FLOATS, ...[0.1, 1e-45, 3e38].map(type.kind === 'float32' ? Math.fround : Number))
  }
  if (type.kind === 'binary' || type.kind === 'fixedBinary') {
    const length = { minLength: type.byteWidth ?? 0, maxLength: type.byteWidth ?? 3 }
    return fc.array(fc.constantFrom(0, 1, 127, 128, 255), length).map(bytes => Uint8Array.from(bytes))
  }
  const [min, max] = wholeRange(type)
  const edges = [min, min + 1n, max / 2n, max / 2n + 1n, max - 1n, max]
  return fc.oneof(
    { weight: 3, arbitrary: fc.bigInt(min < 0n ? -4n : 0n, 9n) },
    fc.constantFrom(...edges),
    fc.bigInt(min, max),
  )
}

function presentValue(type) {
  const some = item => fc.array(item, { maxLength: 4 })
  if (type.kind === 'struct') return rowOf(type.fields)
  if (type.kind === 'list') return some(slotOf(type.item))
  return type.kind === 'map' ? some(fc.tuple(slotOf(type.key), slotOf(type.value))) : leafValue(type)
}

const slotOf = ({ type, nullable }) => (nullable ? fc.option(presentValue(type), { freq: 7 }) : presentValue(type))

export const rowOf = fields =>
  fc.record(Object.fromEntries(fields.map(each => [each.name, slotOf(each)])), { noNullPrototype: true })

/** NaN is the greatest number, and text is ordered by its UTF-8 bytes. */
export function order(a, b) {
  if (typeof a === 'string' || a instanceof Uint8Array) return Buffer.compare(Buffer.from(a), Buffer.from(b))
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b))
  return a < b ? -1 : a > b ? 1 : 0
}

/** `{ data, text, against(value) }`. Whole-number literals may lie halfway between values, or outside the type. */
function literalOf(type) {
  if (type.kind === 'boolean')
    return fc.boolean().map(data => ({ data, text: String(data), against: v => order(v, data) }))
  if (type.kind === 'string') {
    return leafValue(type).map(data => ({
      data,
      text: `'${data.replaceAll("'", "''")}'`,
      against: v => order(v, data),
    }))
  }
  if (type.kind === 'binary' || type.kind === 'fixedBinary') {
    return fc
      .oneof(leafValue(type), leafValue({ kind: 'binary' }))
      .map(data => ({ data, text: `X'${Buffer.from(data).toString('hex')}'`, against: v => order(v, data) }))
  }
  if (type.kind.startsWith('float')) {
    return fc
      .oneof(leafValue(type), fc.constantFrom(0.1, 1 + 2 ** -40, -1e300, 1e300, 5e-324))
      .map(data => ({ data, text: Number.isFinite(data) ? String(data) : `'${data}'`, against: v => order(v, data) }))
  }
  return fc.tuple(leafValue(type), fc.constantFrom(0n, 0n, 0n, 5n, -5n, 10n, -10n)).map(([value, nudge]) => {
    const tenths = value * 10n + nudge
    const against = v => order(v * 10n, tenths)
    if (type.kind === 'date') {
      const data = new Date(Number(tenths) * 8_640_000)
      return { data, text: `TIMESTAMP '${data.toISOString()}'`, against }
    }
    if (type.kind === 'timestamp') {
      const perMs = { ms: 10n, us: 10_000n, ns: 10_000_000n }[type.unit]
      const rest = ((tenths % perMs) + perMs) % perMs
      const digits = String(perMs + rest).slice(1)
      const data = new Date(Number((tenths - rest) / perMs)).toISOString().replace('Z', `${digits}Z`)
      return { data, text: `TIMESTAMP '${data}'`, against }
    }
    const text = decimalText(tenths, (type.scale ?? 0) + 1)
    const data = /decimal|64/.test(type.kind) ? text : Number(text)
    return { data: type.kind !== 'decimal' && nudge === 0n ? value : data, text, against }
  })
}

const COMPARISONS = [
  ['eq', '=', sign => sign === 0],
  ['ne', '!=', sign => sign !== 0],
  ['lt', '<', sign => sign < 0],
  ['lte', '<=', sign => sign <= 0],
  ['gt', '>', sign => sign > 0],
  ['gte', '>=', sign => sign >= 0],
]

/** `{ build(column), text, holds(value) }`, where `holds` gives true, false or null. */
function operationOn(type) {
  const nullTests = fc.constantFrom(
    { build: column => column.isNull(), text: 'IS NULL', holds: v => v === null },
    { build: column => column.isNotNull(), text: 'IS NOT NULL', holds: v => v !== null },
  )
  if (['struct', 'list', 'map'].includes(type.kind)) return nullTests
  const literal = literalOf(type)
  const known = holds => v => (v === null ? null : holds(v))
  const comparison = fc.tuple(fc.constantFrom(...COMPARISONS), literal).map(([[method, symbol, accepts], x]) => ({
    build: column => column[method](x.data),
    text: `${symbol} ${x.text}`,
    holds: known(v => accepts(x.against(v))),
  }))
  const membership = fc.array(literal, { maxLength: 24, size: 'max' }).map(xs => ({
    build: column => column.in(xs.map(x => x.data)),
    text: `IN (${xs.map(x => x.text).join(', ')})`,
    holds: known(v => xs.some(x => x.against(v) === 0)),
  }))
  const between = fc.tuple(literal, literal).map(([low, high]) => ({
    build: column => column.between(low.data, high.data),
    text: `BETWEEN ${low.text} AND ${high.text}`,
    holds: known(v => low.against(v) >= 0 && high.against(v) <= 0),
  }))
  const prefix = fc.constantFrom('', 'a', 'ab', 'é', 'a'.repeat(70)).map(start => ({
    build: column => column.startsWith(start),
    text: `LIKE '${start}%'`,
    holds: known(v => v.startsWith(start)),
  }))
  const piece = fc.constantFrom('', '', 'a', 'b', 'A', 'É', '😀', 'a'.repeat(17))
  const pattern = fc
    .tuple(fc.constantFrom('startsWith', 'endsWith', 'contains'), piece, fc.boolean())
    .map(([method, part, ignoreCase]) => {
      const fold = text => (ignoreCase ? text.toLowerCase() : text)
      return {
        build: column => column[method](part, { ignoreCase }),
        text: `${ignoreCase ? 'I' : ''}LIKE '${method === 'startsWith' ? '' : '%'}${part}${method === 'endsWith' ? '' : '%'}'`,
        holds: known(v => fold(v)[method === 'contains' ? 'includes' : method](fold(part))),
      }
    })
  return fc.oneof(
    comparison,
    comparison,
    comparison,
    membership,
    between,
    nullTests,
    ...(type.kind === 'string' ? [prefix, pattern, pattern] : []),
  )
}

/** Every test on `type` and below it. `reach(row)` lists the values there; `repeated` says that any() is needed. */
function testsAt(type, place) {
  const { column, text, reach, repeated } = place
  const below = (inner, change, step) => testsAt(inner, { ...place, ...change, reach: row => reach(row).flatMap(step) })
  const own = fc.tuple(operationOn(type), fc.boolean()).map(([operation, negated]) => {
    const data = negated ? not(operation.build(column)) : operation.build(column)
    const written = `${negated ? 'NOT ' : ''}${text} ${operation.text}`
    const holds = value => (negated ? negate(operation.holds(value)) : operation.holds(value))
    if (!repeated) return { data, text: written, holds: row => holds(reach(row)[0]) }
    return { data: any(data), text: `any(${written})`, holds: row => reach(row).some(value => holds(value) === true) }
  })
  // The path of a list's items is the list's own, so len() of it is the length of the list.
  const lengths = () =>
    place.inList
      ? []
      : below({ kind: 'int32' }, { column: column.length(), text: `len(${text})` }, group => [
          group && BigInt(group.length),
        ])
  if (type.kind === 'list') {
    const itemAt = index =>
      below(type.item.type, { column: column.at(index), text: `${text}[${index}]` }, items => [
        items?.at(index) ?? null,
      ])
    const items = below(type.item.type, { repeated: true, inList: true }, items => items ?? [])
    return [...(repeated ? [] : [own, ...[0, -2].flatMap(itemAt)]), ...items, ...lengths()]
  }
  if (type.kind === 'struct') {
    const inField = ({ name, type }) =>
      below(type, { column: column.field(name), text: `${text}.${name}`, inList: false }, value => [
        value?.[name] ?? null,
      ])
    return [own, ...type.fields.flatMap(inField)]
  }
  if (type.kind !== 'map') return [own, own]
  const lookUp = key =>
    below(
      type.value.type,
      { column: column.key(key), text: `${text}[${typeof key === 'string' ? `'${key}'` : key}]`, inList: false },
      pairs => [pairs?.findLast(pair => pair[0] === key)?.[1] ?? null],
    )
  return [own, ...lengths(), ...(type.key.type.kind === 'string' ? ['a', 'zz'] : [1n]).flatMap(lookUp)]
}

const negate = truth => (truth === null ? null : !truth)

/** `{ data, text, holds(row) }`: one predicate in both of its forms, and its truth for a row. */
export function predicateOn(fields) {
  const tests = fields.flatMap(({ name, type }) =>
    testsAt(type, { column: col(name), text: name, reach: row => [row[name]], repeated: false }),
  )
  const junction = (part, combine, word, decisive, length = 2) =>
    fc.array(part, { minLength: length, maxLength: length + 1 }).map(parts => ({
      data: combine(...parts.map(each => each.data)),
      text: `(${parts.map(each => each.text).join(` ${word} `)})`,
      holds(row) {
        const truths = parts.map(each => each.holds(row))
        return truths.includes(decisive) ? decisive : truths.includes(null) ? null : !decisive
      },
    }))
  const combined = part =>
    fc.oneof(
      part,
      part.map(each => ({ data: not(each.data), text: `NOT ${each.text}`, holds: row => negate(each.holds(row)) })),
      junction(part, and, 'AND', false),
      junction(part, or, 'OR', true),
    )
  const test = fc.oneof(...tests)
  const long = fc.oneof(junction(test, or, 'OR', true, 17), junction(test, and, 'AND', false, 17))
  const short = fc.oneof(test, combined(test), combined(combined(test)))
  return fc.oneof({ weight: 30, arbitrary: short }, long)
}
