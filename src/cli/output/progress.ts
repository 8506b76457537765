import { formatBytes, plural } from '../../common/quantities.ts'
import type { Progress } from '../../scan/options.ts'
import type { Arguments, Flags } from '../arguments.ts'
import { withCleanup } from './cleanup.ts'
import { widthOf } from './terminal.ts'

export const PROGRESS_FLAG: Flags = { quiet: { short: 'q', help: 'Show no progress bar' } }

/** How long work runs before its bar appears. */
const DELAY_MS = 500
const REDRAW_MS = 100
const BAR_WIDTH = 20
const CLEAR_LINE = '\r\x1b[K'

export type ReportProgress = (progress: Progress) => void

/** Shows a bar on standard error, if that is a terminal, and removes it when the work ends. */
export async function withProgress<T>(args: Arguments, work: (report?: ReportProgress) => Promise<T>): Promise<T> {
  const { stderr } = process
  if (!stderr.isTTY || process.env.TERM === 'dumb' || args.has('quiet')) return work()
  const started = performance.now()
  const progress: Progress = { rows: 0, bytes: 0 }
  let isShown = false
  const timer = setInterval(() => {
    const elapsed = performance.now() - started
    if (elapsed < DELAY_MS) return
    isShown = true
    stderr.write(CLEAR_LINE + progressLine(progress, elapsed / 1000).slice(0, widthOf(stderr) - 1))
  }, REDRAW_MS)
  const clear = (): void => {
    clearInterval(timer)
    if (isShown) stderr.write(CLEAR_LINE)
  }
  return withCleanup(clear, () => work(latest => Object.assign(progress, latest)))
}

function progressLine({ rows, bytes, totalBytes }: Progress, seconds: number): string {
  const done = bytes > 0 ? `  ${plural(rows, 'row')}  ${formatBytes(bytes)}` : ''
  if (!totalBytes || !bytes) return `Reading for ${Math.floor(seconds)} s${done}`
  const share = Math.min(1, bytes / totalBytes)
  const bar = '█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')
  const percent = String(Math.floor(share * 100)).padStart(3)
  return `${bar} ${percent}%${done} of ${formatBytes(totalBytes)}  ${Math.ceil(seconds / share - seconds)} s left`
}
