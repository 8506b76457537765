import type { Edits } from '../support/writer.ts'

/** Marks the bounds of every column chunk as values that occur in it, as current writers do. */
export const EXACT_BOUNDS: Edits = {
  footer({ rowGroups }) {
    for (const { meta } of rowGroups.flatMap(group => group.columns)) {
      if (meta.statistics?.minValue) Object.assign(meta.statistics, { isMinExact: true, isMaxExact: true })
    }
  },
}
