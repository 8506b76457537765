// Tests values inside variants, where each row has a type of its own. A value that the literal cannot be compared
// with is unknown, as a null is.

import type { DataType } from '../../common/data-type.ts'
import { bytesAt, Container, isContainer, keysByRow, primitiveAt, WorkBudget } from '../../variant/binary.ts'
import { newBitmap, setBit } from '../../vectors/bitmap.ts'
import type { VariantVector } from '../../vectors/vector.ts'
import { type Condition, conditionOf, type ValueSet } from '../condition.ts'
import { integerDomain } from '../domain.ts'
import type { Test, VariantCheck, VariantStep } from '../filter.ts'
import { passesNull } from '../judge.ts'
import type { StoredLiteral } from '../literal.ts'
import { memoizePairs } from '../match/memoize.ts'
import { literalsOf } from '../operators.ts'
import { contains } from '../value-set.ts'
import { matchesPattern } from './pattern.ts'

/** The condition that a check sets for values of one type; undefined if none of them can pass. */
export const variantCondition = /* @__PURE__ */ memoizePairs(bindToType)

function bindToType({ operation, negated }: VariantCheck, type: DataType): Condition | undefined {
  // A column accepts '5' as a number and a number as a date. In a variant, the answer would then depend on the writer.
  const isNumeric = /^(int|decimal)/.test(type.kind)
  const applies = (value: StoredLiteral): boolean => {
    const isNumber = typeof value === 'number' || (typeof value === 'object' && value.number !== undefined)
    if (integerDomain(type) && isNumber !== isNumeric) return false
    return conditionOf({ op: 'eq', value }, type, false) !== undefined
  }
  if (operation.op === 'in') {
    const values = operation.values.filter(applies)
    return values.length > 0 || operation.values.length === 0
      ? conditionOf({ op: 'in', values }, type, negated)
      : undefined
  }
  return operation.op === 'startsWith' || literalsOf(operation).every(applies)
    ? conditionOf(operation, type, negated)
    : undefined
}

export function matchVariants(test: Test, { keys, each }: VariantStep, vector: VariantVector): Uint8Array {
  const { check } = test
  const nullPasses = passesNull(test, test.route.length - 1)
  const keysAt = keysByRow(vector.metadata)
  const budget = new WorkBudget()
  const slots = newBitmap(vector.length)
  let row = 0
  let bytes: Uint8Array

  const passes = (at: number, end: number, depth: number): boolean => {
    const key = keys.at(depth)
    if (isContainer(bytes, at, end)) {
      const container = new Container(bytes, at, end)
      if (each && !container.isObject && typeof key !== 'number') {
        budget.spend(container.valuesStart - at)
        for (let i = 0; i < container.count; i++) if (passes(container.startOf(i), container.end, depth)) return true
        return false
      }
      if (key === undefined) return check.kind === 'null' && check.negated
      if (each && container.isObject) budget.spend(container.valuesStart - at)
      const fromStart = typeof key === 'number' && key < 0 ? key + container.count : key
      const index = container.indexOf(fromStart, keysAt(row))
      return index < 0 ? nullPasses : passes(container.startOf(index), container.end, depth + 1)
    }
    const primitive = key === undefined && primitiveAt(bytes, at, end)
    if (!primitive) return nullPasses
    if (check.kind !== 'variant') return check.negated
    const condition = variantCondition(check, primitive.type)
    if (condition?.kind === 'pattern')
      return matchesPattern(condition, primitive.value as Uint8Array) !== condition.negated
    return condition !== undefined && contains(condition as ValueSet, primitive.value) !== condition.negated
  }

  for (; row < vector.length; row++) {
    if (vector.isNull(row)) {
      if (nullPasses) setBit(slots, row)
      continue
    }
    bytes = bytesAt(vector.value, row)
    budget.reset(bytes)
    if (passes(0, bytes.length, 0)) setBit(slots, row)
  }
  return slots
}
