// Tasks in which Intarsia is measured against a bound, not against another reader's output.
import { open } from 'intarsia'

/** Decodes every batch and keeps none. */
export function stream({ file, scan }) {
  return {
    async run() {
      let rows = 0
      for await (const batch of (await open(file)).scan(scan)) rows += batch.numRows
      return rows
    },
    inspect: rows => ({ rows }),
  }
}
