import { type FieldPath, pathKey } from '../common/field-path.ts'
import type { SortKey } from '../scan/provider.ts'

/** A key in the order of a whole table. */
export interface TableKey extends SortKey {
  /** Whether the rows are sorted by this key even without the keys before it. */
  readonly alone: boolean
}

/** Lists the keys that the source declared, then the leaves that were found to be sorted each on its own. */
export function combineKeys(declared: readonly TableKey[], found: readonly SortKey[]): TableKey[] {
  const keys = new Map(declared.map(key => [pathKey(key.path), key]))
  for (const key of found) keys.set(pathKey(key.path), { ...key, alone: true })
  return [...keys.values()]
}

/** Returns the keys that hold for the selected columns. A tie-breaker is dropped with any key before it. */
export function selectedKeys(keys: readonly TableKey[], isSelected: (path: FieldPath) => boolean): SortKey[] {
  const firstLeftOut = keys.findIndex(key => !isSelected(key.path))
  return keys
    .filter((key, i) => firstLeftOut < 0 || i < firstLeftOut || (key.alone && isSelected(key.path)))
    .map(({ path, descending, nullsFirst }) => ({ path: [...path], descending, nullsFirst }))
}
