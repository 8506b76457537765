// Checks the structure and depth of variants as they are read, while an error can still name the file and column.
import { checkLimit, type Limits } from '../common/limits.ts'
import type { VariantVector } from '../vectors/vector.ts'
import { bytesAt, Container, endOf, isContainer, keysByRow, type VariantKeys, WorkBudget } from './binary.ts'

export function checkVariants(vector: VariantVector, limits: Limits): void {
  const keysAt = keysByRow(vector.metadata)
  const budget = new WorkBudget()

  const visit = (bytes: Uint8Array, at: number, end: number, keys: VariantKeys, depth: number): void => {
    if (!isContainer(bytes, at, end)) {
      budget.spend(endOf(bytes, at, end) - at)
      return
    }
    checkLimit(limits, 'variantDepth', depth + 1, "A variant's nesting")
    const container = new Container(bytes, at, end)
    budget.spend(container.valuesStart - at)
    for (let i = 0; i < container.count; i++) {
      if (container.isObject) keys.checkId(container.keyIdOf(i))
      visit(bytes, container.startOf(i), container.end, keys, depth + 1)
    }
  }

  for (let row = 0; row < vector.length; row++) {
    if (vector.isNull(row)) continue
    const bytes = bytesAt(vector.value, row)
    budget.reset(bytes)
    visit(bytes, 0, bytes.length, keysAt(row), 0)
  }
}
