// The door to extended/.
import { onDemand } from '../common/on-demand.ts'
import { type Extension, extension, isHashed, MANY_PARTS } from './extension.ts'
import type { Filter } from './filter.ts'

const loadExtended = /* @__PURE__ */ onDemand<Extension>('filters', () => import('./extended/index.ts'))

/** Loads the code that the filter needs. It must be awaited, on each thread, before `judge` or `evaluate` is called. */
export async function prepareFilter(filter: Filter): Promise<void> {
  if (!extension.follow && isExtended(filter)) Object.assign(extension, await loadExtended())
}

function isExtended(filter: Filter): boolean {
  if (filter.kind !== 'test')
    return 'text' in filter || filter.parts.length > MANY_PARTS || filter.parts.some(isExtended)
  // Decimals and numbers of 8 or 16 bits are known by the name of their kind.
  const { check, route, type } = filter
  return (
    isHashed(check) ||
    /box|pattern|variant|decimal|8|16/.test(check.kind + type.kind) ||
    route.some(step => step.kind !== 'field')
  )
}
