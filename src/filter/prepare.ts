// The door to extended/.
import { onDemand } from '../common/on-demand.ts'
import { type Extension, extension, isExtended } from './extension.ts'
import type { Filter } from './filter.ts'

const loadExtended = /* @__PURE__ */ onDemand<Extension>('filters', () => import('./extended/index.ts'))

/** Loads the code that the filter needs. It must be awaited, on each thread, before `judge` or `evaluate` is called. */
export async function prepareFilter(filter: Filter): Promise<void> {
  if (!extension.follow && isExtended(filter)) Object.assign(extension, await loadExtended())
}
