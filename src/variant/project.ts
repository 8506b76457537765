// Keeps only some paths of variants. A path goes on into every item of an array, and finds nothing in a primitive.
import type { VariantType } from '../common/data-type.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { type KeyTree, keyTreeOf } from '../common/variant-paths.ts'
import { derive } from '../vectors/parts.ts'
import type { VariantVector, Vector } from '../vectors/vector.ts'
import { bytesAt, Container, endOf, isContainer, keysByRow, type VariantKeys, WorkBudget } from './binary.ts'
import { type VariantWriter, writeVariants } from './writer.ts'

export function projectVariants(vector: VariantVector, type: VariantType): Vector {
  const wanted = keyTreeOf(type)
  const keysAt = keysByRow(vector.metadata)
  const budget = new WorkBudget()
  const value = writeVariants(vector, (writer, row) => {
    const bytes = bytesAt(vector.value, row)
    budget.reset(bytes)
    return copyValue({ writer, bytes, keys: keysAt(row), budget }, 0, bytes.length, wanted)
  })
  return derive(vector, { type, children: [vector.metadata, value] })
}

interface CopyContext {
  readonly writer: VariantWriter
  readonly bytes: Uint8Array
  readonly keys: VariantKeys
  readonly budget: WorkBudget
  /** Set when the depth of `bytes` has not been checked yet. */
  readonly limits?: Limits
}

/** Writes the `wanted` part of the value at `at`, or all of it. Returns false if it has no such part. */
export function copyValue(
  context: CopyContext,
  at: number,
  end: number,
  wanted: KeyTree | undefined,
  depth = 1,
): boolean {
  const { writer, bytes, keys, budget, limits } = context
  if (!wanted) {
    const stop = endOf(bytes, at, end)
    budget.spend(stop - at)
    writer.copy(bytes, at, stop)
    return true
  }
  if (!isContainer(bytes, at, end)) return false
  if (limits) checkLimit(limits, 'variantDepth', depth, "A variant's nesting")
  const container = new Container(bytes, at, end)
  budget.spend(container.valuesStart - at)
  const start = writer.length
  const starts: number[] = []
  const ids: number[] | undefined = container.isObject ? [] : undefined
  for (let i = 0; i < container.count; i++) {
    const position = writer.length
    if (ids) {
      const id = container.keyIdOf(i)
      const name = keys.nameOf(id)
      if (!wanted.has(name) || !copyValue(context, container.startOf(i), container.end, wanted.get(name), depth + 1))
        continue
      ids.push(id)
    } else if (!copyValue(context, container.startOf(i), container.end, wanted, depth + 1)) writer.null()
    starts.push(position)
  }
  writer.wrap(start, starts, ids)
  return true
}
