import { plural } from '../../common/quantities.ts'
import type { Failure, RowQuery } from '../protocol.ts'
import type { BackendClient, LatestTask } from './client.ts'
import { h } from './dom.ts'
import { showToast, withTaskBar } from './messages.ts'

/** Long enough for the browser to start reading the download. */
const URL_LIFE_MS = 60_000

/** Downloads the query's rows, once all of them are written. The text is held in Blobs, which a browser can put on disk. */
export async function saveCsv(client: BackendClient, query: RowQuery, name: string, task: LatestTask): Promise<void> {
  const signal = task.next()
  const parts: Blob[] = []
  const rows = await withTaskBar({ label: 'Saving CSV', signal, onCancel: () => task.cancel() }, onProgress =>
    client.call('csv', query, signal, progress => {
      parts.push(new Blob([progress.text ?? '']))
      onProgress(progress)
    }),
  )
  const file = new Blob(parts, { type: 'text/csv' })
  // A Blob that found no room fails only when it is read.
  await file
    .slice(-1)
    .text()
    .catch(() => {
      const message = 'The browser has no room for so large a CSV. Filter the rows, or use “intarsia convert”.'
      throw { code: 'LIMIT', message } satisfies Failure
    })
  const href = URL.createObjectURL(file)
  h('a', { href, download: `${name.replace(/\.(parquet|parq|pqt)$/i, '')}.csv` }).click()
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS)
  showToast(`Saved ${plural(rows, 'row')}`)
}
