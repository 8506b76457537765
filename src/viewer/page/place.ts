// Keeps what is shown in the address, so that a reload, Back and a bookmark all come to the same rows.
import type { RowQuery } from '../protocol.ts'

/** Browsers refuse more than about ten changes of the address a second. */
const WRITE_INTERVAL_MS = 110

export interface Place {
  readonly query: RowQuery
  /** The active cell, and the first row in view, as positions in the query's result. */
  readonly position: number
  readonly column: number
  readonly top: number
}

export const START: Place = { query: { where: '' }, position: 0, column: 0, top: 0 }

/** The file that the address names, and the place in it. A dropped file is in the history entry's state. */
export function readAddress(): { name?: string; dropped?: Blob; place: Place } {
  const parameters = new URLSearchParams(location.hash.slice(1))
  const whole = (key: string): number => Number(/^\d{1,15}$/.exec(parameters.get(key) ?? '')?.[0] ?? 0)
  const path = parameters.getAll('sort')
  const sort = path.length > 0 ? { path, descending: parameters.has('descending') } : undefined
  return {
    name: parameters.get('file') ?? undefined,
    dropped: history.state?.dropped,
    place: {
      query: { where: parameters.get('where') ?? '', sort },
      position: whole('row'),
      column: whole('column'),
      top: whole('top'),
    },
  }
}

let timer: ReturnType<typeof setTimeout> | undefined
let delayed: (() => void) | undefined

/**
 * Puts a place in the address. Another file, filter or order makes a new history entry; a move within the same rows
 * changes the current one.
 */
export function writeAddress(name: string, dropped: Blob | undefined, { query, position, column, top }: Place): void {
  const parameters = new URLSearchParams({ file: name, ...(query.where && { where: query.where }) })
  for (const step of query.sort?.path ?? []) parameters.append('sort', step)
  if (query.sort?.descending) parameters.set('descending', '1')
  const rows = String(parameters)
  for (const [key, value] of Object.entries({ row: position, column, top }))
    if (value > 0) parameters.set(key, String(value))
  const entry = [{ rows, dropped }, '', `#${parameters}`] as const
  if (history.state && history.state.rows !== rows) {
    delayed?.()
    delayed = undefined
    history.pushState(...entry)
  } else if (timer) delayed = () => history.replaceState(...entry)
  else if (!history.state || location.hash !== entry[2]) throttle(() => history.replaceState(...entry))
}

function throttle(write: (() => void) | undefined): void {
  delayed = undefined
  write?.()
  timer = write && setTimeout(() => throttle(delayed), WRITE_INTERVAL_MS)
}

export function onAddressChange(listener: () => void): void {
  addEventListener('popstate', () => {
    delayed = undefined
    listener()
  })
}
