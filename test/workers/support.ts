import { MessagePort } from 'node:worker_threads'
import { onTestFinished, vi } from 'vitest'
import { open } from '../../src/index.ts'
import { folderWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'

export const ENTRIES = { maps: 'entries' } as const
export const ROWS = orders(3000)
const LAYOUT = {
  pageRows: 100,
  pageIndex: true,
  perColumn: leaf => (leaf.path[0] === 'shop' ? { encoding: 'RLE_DICTIONARY' } : {}),
}
export const MANY_GROUPS = ordersFile(ROWS, { ...LAYOUT, rowGroupRows: 250 })
export const ONE_GROUP = ordersFile(ROWS, LAYOUT)
export const DIVISIONS = [
  ['rowGroup', MANY_GROUPS],
  ['column', ONE_GROUP],
] as const

export const pathOf = bytes => `${folderWith({ 'orders.parquet': bytes })}/orders.parquet`
export const openAsFile = (bytes, options?) => open(pathOf(bytes), options)

/** The worker threads of this test file that are alive. */
export const threads = new Set()
process.on('worker', worker => {
  threads.add(worker)
  worker.on('exit', () => threads.delete(worker))
})

export const killThreads = () => Promise.all([...threads].map(worker => worker.terminate()))

/** Collects what this thread posts to ports during the test. */
export function postedMessages() {
  const spy = vi.spyOn(MessagePort.prototype, 'postMessage')
  onTestFinished(() => spy.mockRestore())
  return () => spy.mock.calls.map(([message]) => message)
}
