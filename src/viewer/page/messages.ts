// What the page says beside the table: a notice of a failure, bars for work in progress, and passing remarks.
import { plural } from '../../common/quantities.ts'
import type { CallProgress, Failure } from '../protocol.ts'
import { byId, h, setAttributes } from './dom.ts'

/** Shows one failure above the table, in place of any before, with a button if `action` may get past it. */
export function showNotice({ message, detail }: Failure, action?: { label: string; run(): void }): void {
  const notice = byId('notice')
  const button = byId('notice-action')
  byId('notice-text').textContent = message
  byId('notice-detail').textContent = detail ?? ''
  button.hidden = !action
  button.textContent = action?.label ?? ''
  button.onclick = () => {
    hideNotice()
    action?.run()
  }
  notice.hidden = false
}

export function hideNotice(): void {
  const notice = byId('notice')
  if (notice.contains(document.activeElement)) document.querySelector<HTMLElement>('.grid')?.focus()
  notice.hidden = true
}

export function showToast(text: string): void {
  const toast = byId('toast')
  toast.textContent = text
  toast.animate({ opacity: [1, 1, 1, 0] }, 3000)
}

/** Work that may take long. Its bar, with a button to cancel, stays until `work` settles or `signal` aborts. */
export function withTaskBar<Result>(
  { label, signal, onCancel }: { label: string; signal: AbortSignal; onCancel(): void },
  work: (onProgress: (progress: CallProgress) => void) => Promise<Result>,
): Promise<Result> {
  const bar = h('progress', { 'aria-label': label })
  const count = h('span.count')
  const cancel = h('button', { type: 'button', title: 'Esc' }, 'Cancel')
  const task = h('div.task', {}, h('span', {}, `${label}…`), bar, count, cancel)
  cancel.onclick = onCancel
  byId('tasks').append(task)
  signal.addEventListener('abort', () => task.remove())
  return work(({ share, rows }) => {
    // Once all is read, the time that is left is unknown.
    setAttributes(bar, { value: share && share < 1 ? share : undefined })
    if (rows) count.textContent = plural(rows, 'row')
  }).finally(() => task.remove())
}

/** Cancels the task that started last, and says whether there was one. */
export function cancelLastTask(): boolean {
  const button = byId('tasks').querySelector<HTMLElement>('.task:last-child button')
  button?.click()
  return button !== null
}
