import type { Field } from '../common/data-type.ts'
import type { ScanOptions } from '../scan/options.ts'
import type { Provider } from '../scan/provider.ts'

const numbers = /* @__PURE__ */ new WeakMap<object, number>()
let lastNumber = 0

function numberOf(object: object): number {
  if (!numbers.has(object)) numbers.set(object, ++lastNumber)
  return numbers.get(object) as number
}

/**
 * Returns a key that two imports share only if they would build the same table. A provider without an identity, because
 * it has no version or is encrypted, matches itself alone.
 */
export function scanKey(
  provider: Provider,
  identity: string | undefined,
  options: ScanOptions,
  schema: readonly Field[],
  statistics: boolean | object,
): string {
  const { where, offset = 0, limit = null, rowNumber, fileName, batchRows, batchBytes } = options
  const { dictionaries = 'expand', structLayout = 'aligned', pruning = true } = options
  const { orderBy, sample, fullBatches = false } = options
  return JSON.stringify([
    identity ?? numberOf(provider),
    fileName === undefined ? null : provider.members.map(member => member.name),
    provider.limits,
    provider.values,
    provider.schema,
    schema,
    [where, offset, limit, rowNumber, fileName, batchRows, batchBytes, dictionaries, structLayout, pruning],
    // Without a seed, each import draws a sample of its own.
    [orderBy, sample && [sample.rows, sample.seed ?? `unseeded ${numberOf({})}`], fullBatches],
    typeof statistics === 'boolean' ? statistics : numberOf(statistics),
  ])
}
