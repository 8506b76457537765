// Follows a test's column path and lookups through a schema.
import { byteWidthOf, type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery, type ParquetError } from '../common/errors.ts'
import { type FieldPath, ITEM, KEY, stepsOf, VALUE } from '../common/field-path.ts'
import { splitPath } from '../common/split-path.ts'
import { whyCutAway } from '../common/variant-paths.ts'
import { nearestName } from '../schema/resolve.ts'
import { conditionOf } from './condition.ts'
import type { RouteStep, Test } from './filter.ts'
import { describeLiteral } from './literal.ts'
import { type Accessor, describeSubject, describeTest, type TestNode } from './operators.ts'

type Route = Pick<Test, 'column' | 'route' | 'path' | 'type' | 'leaf'>

/** Reading a leaf under a list or map counts as this many more bytes a row. */
const REPEATED_COST = 100
const VARIABLE_WIDTH_COST = 40

export function findRoute(node: TestNode, schema: readonly Field[], inAny: boolean): Route {
  const [column, ...names] = namesOf(node.path, schema)
  const pending: Accessor[] = [...names, ...(node.accessors ?? [])]
  const testsNull = node.op === 'isNull' || node.op === 'isNotNull'
  const route: RouteStep[] = []
  const path = [column]
  let type = fieldNamed(column, schema, node, 'column').type
  const refuse = (problem: string): ParquetError => badQuery(`Cannot filter ${describeSubject(node)}: ${problem}`)

  for (;;) {
    const next = pending.at(0)
    const here = path.filter((_, i) => i === 0 || route[i - 1].kind === 'field').join('.')
    // A null test at the end of its path tests the group itself, but inside any() it tests the items of a list.
    if (next === undefined && testsNull && !(inAny && (type.kind === 'list' || type.kind === 'variant'))) break
    if (type.kind === 'variant') {
      const keys = pending.map(step => (typeof step === 'string' ? step : step.key))
      if (!keys.every(isVariantKey)) throw refuse('a lookup in a variant takes a string, or an array position from 0')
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
    if (type.kind === 'map' && typeof next === 'object') {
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
      throw refuse(`${here} is ${describeType(type)}, not a map`)
    } else if (type.kind === 'struct') {
      type = fieldNamed(next, type.fields, node, 'field').type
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
  return typeof key === 'string' || (Number.isInteger(key) && (key as number) >= 0)
}

/** Splits a path into names. In text an exact column name wins; in parts, only when the first names no column. */
function namesOf(path: string | readonly string[], schema: readonly Field[]): readonly string[] {
  const has = (name: string): boolean => schema.some(field => field.name === name)
  if (typeof path === 'string') return has(path) ? [path] : splitPath(path)
  return !has(path[0]) && has(path.join('.')) ? [path.join('.')] : path
}

function fieldNamed(name: string, fields: readonly Field[], node: TestNode, what: string): Field {
  const names = fields.map(field => field.name)
  if (names.includes(name)) return fields[names.indexOf(name)]
  const nearest = nearestName(name, names)
  const hint = nearest === undefined ? '' : `. Did you mean ${JSON.stringify(nearest)}?`
  throw badQuery(`Cannot filter ${describeSubject(node)}: there is no ${what} ${JSON.stringify(name)}${hint}`)
}

function repeatedHint(node: TestNode, kind: 'list' | 'map', here: string, next: Accessor | undefined): string {
  const anyForm = `any(${describeTest(node, false)})`
  if (kind === 'map')
    return `Look up a key, as in ${here}[${describeLiteral((next as string) ?? 'key')}], or write ${anyForm}`
  return typeof next === 'object' ? 'Its items have no lookup by position; use any()' : `Write ${anyForm}`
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
