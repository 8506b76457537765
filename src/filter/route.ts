// Follows a test's column path and lookups through a schema.
import { byteWidthOf, type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery, type ParquetError } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, stepsOf, VALUE } from '../common/field-path.ts'
import { splitPath } from '../common/split-path.ts'
import { whyCutAway } from '../common/variant-paths.ts'
import { findByName } from '../schema/find-by-name.ts'
import { nearestName } from '../schema/resolve.ts'
import { conditionOf } from './condition.ts'
import type { RouteStep, Test } from './filter.ts'
import { describeLiteral, type StoredLiteral } from './literal.ts'
import { type Accessor, describeSubject, describeTest, keyOf, type Subject, type TestNode } from './operators.ts'

type Route = Pick<Test, 'column' | 'route' | 'path' | 'type' | 'leaf'>

/** Reading a leaf under a list or map counts as this many more bytes a row. */
const REPEATED_COST = 100
const VARIABLE_WIDTH_COST = 40

/** Finds the route to `subject`, which is the test's own or the column that it compares with. */
export function findRoute(node: TestNode, subject: Subject, schema: readonly Field[], inAny: boolean): Route {
  const [column, ...names] = namesOf(subject.path, schema)
  const pending: Accessor[] = [...names, ...(subject.accessors ?? [])]
  const testsNull = node.op === 'isNull' || node.op === 'isNotNull'
  const route: RouteStep[] = []
  const path = [column]
  const refuse = (problem: string): ParquetError => badQuery(`Cannot filter ${describeSubject(subject)}: ${problem}`)
  const typeOf = (what: string, name: string, fields: readonly Field[]): DataType => {
    const field = findByName(fields, name)
    if (field) return field.type
    throw refuse(
      unknownName(
        what,
        name,
        fields.map(field => field.name),
      ),
    )
  }
  let type = typeOf('column', column, schema)

  for (;;) {
    const next = pending.at(0)
    const here = path.filter((_, i) => i === 0 || route[i - 1].kind === 'field').join('.')
    // A null test at the end of its path tests the group itself, but inside any() it tests the items of a list.
    if (next === undefined && testsNull && !(inAny && (type.kind === 'list' || type.kind === 'variant'))) break
    if (typeof next === 'object' && next.length === true) {
      if (type.kind !== 'list' && type.kind !== 'map')
        throw refuse(`${here} is ${describeType(type)}, not a list or map`)
      if (pending.length > 1) throw refuse('a length has no parts')
      route.push({ kind: 'length' })
      return { column, route, path, type: { kind: 'int32' }, leaf: [...path, ...cheapestLeaf(type).path] }
    }
    if (type.kind === 'variant') {
      const keys = pending.map(keyOf)
      if (!keys.every(isVariantKey)) throw refuse('a variant takes only keys that are strings, and array positions')
      const objectKeys = keys.filter(key => typeof key === 'string')
      const problem = whyCutAway(type, objectKeys)
      if (problem) throw refuse(problem)
      route.push({ kind: 'variant', keys, each: inAny })
      for (const key of inAny ? [] : keys) {
        if (typeof key !== 'string') break
        path.push(key)
      }
      break
    }
    if (type.kind === 'list' && typeof next === 'object' && !(inAny && takesKey(type, next.key))) {
      const index = keyOf(next)
      if (!Number.isInteger(index)) throw refuse(`${here} is a list, whose positions are whole numbers`)
      route.push({ kind: 'item', index: index as number })
      pending.shift()
    } else if (type.kind === 'map' && typeof next === 'object') {
      if (next.key === undefined) throw refuse(`${here} is a map, which has keys and no positions`)
      const keyType = type.key.type
      const key = conditionOf({ op: 'eq', value: next.key }, keyType, false)
      if (!key)
        throw refuse(`the keys of ${here} are ${describeType(keyType)}, and ${describeLiteral(next.key)} is not`)
      route.push({ kind: 'lookup', key, keyPath: [...path, KEY], keyType })
      pending.shift()
    } else if (type.kind === 'list' || type.kind === 'map') {
      if (!inAny) throw refuse(`${here} is a ${type.kind}. ${repeatedHint(node, type.kind, here, next)}`)
      route.push({ kind: 'each' })
    } else if (next === undefined) {
      break
    } else if (typeof next === 'object') {
      throw refuse(`${here} is ${describeType(type)}, not a map or list`)
    } else if (type.kind === 'struct') {
      type = typeOf('field', next, type.fields)
      route.push({ kind: 'field', name: next })
      path.push(next)
      pending.shift()
      continue
    } else throw refuse(`${here} is ${describeType(type)}, which has no fields`)
    path.push(type.kind === 'list' ? ITEM : VALUE)
    type = type.kind === 'list' ? type.item.type : type.value.type
  }
  return { column, route, path, type, leaf: [...path, ...cheapestLeaf(type).path] }
}

function isVariantKey(key: unknown): key is string | number {
  return typeof key === 'string' || Number.isInteger(key)
}

/** Whether the items of a list can look up `key`. Inside any() they then do, and it is no position in the list. */
function takesKey(type: DataType, key: StoredLiteral | undefined): boolean {
  if (key === undefined) return false
  if (type.kind === 'list') return takesKey(type.item.type, key)
  return (
    type.kind === 'variant' || (type.kind === 'map' && !!conditionOf({ op: 'eq', value: key }, type.key.type, false))
  )
}

/** Splits a path into names. In text an exact column name wins; in parts, only when the first names no column. */
export function namesOf(path: string | readonly string[], schema: readonly Field[]): readonly string[] {
  const has = (name: string) => findByName(schema, name)
  if (typeof path === 'string') return has(path) ? [path] : splitPath(path)
  return !has(path[0]) && has(path.join('.')) ? [path.join('.')] : path
}

export function unknownName(what: string, name: string, names: string[]): string {
  const nearest = nearestName(name, names)
  const hint = nearest === undefined ? '' : `. Did you mean ${JSON.stringify(nearest)}?`
  return `there is no ${what} ${JSON.stringify(name)}${hint}`
}

function repeatedHint(node: TestNode, kind: 'list' | 'map', here: string, next: Accessor | undefined): string {
  const anyForm = `any(${describeTest(node, false)})`
  if (kind === 'map')
    return `Look up a key, as in ${here}[${describeLiteral((next as string) ?? 'key')}], or write ${anyForm}`
  return `Write ${anyForm}`
}

function cheapestLeaf(type: DataType): { path: FieldPath; cost: number } {
  let best: { path: FieldPath; cost: number } | undefined
  for (const [step, field] of stepsOf(type)) {
    const below = cheapestLeaf(field.type)
    const cost = below.cost + (type.kind === 'struct' ? 0 : REPEATED_COST)
    if (!best || cost < best.cost) best = { path: [step, ...below.path], cost }
    // The keys of a map are read whichever part is asked for.
    if (type.kind === 'map') break
  }
  if (type.kind === 'variant') return { path: [], cost: REPEATED_COST }
  return best ?? { path: [], cost: type.kind === 'boolean' ? 1 : byteWidthOf(type) || VARIABLE_WIDTH_COST }
}
