// Work that grows with the number of files gives the event loop its turns. The clock moves 1 ms each time it is read.
import { expect, onTestFinished, test, vi } from 'vitest'
import { open } from '../../src/index.ts'
import { resolveSources } from '../../src/io/resolve.ts'
import { folderWith } from './support/helpers.ts'
import { orders, ordersFile } from './support/orders.ts'

const FILES = 600

function largeFolder() {
  const file = ordersFile(orders(1))
  return folderWith(Object.fromEntries(Array.from({ length: FILES }, (_, i) => [`k=${i}/a.parquet`, file])))
}

/** The turns that the event loop gets during `work`. */
async function turnsDuring(work) {
  let now = Date.now()
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now++)
  onTestFinished(() => clock.mockRestore())
  let turns = 0
  let timer = setImmediate(function count() {
    turns++
    timer = setImmediate(count)
  })
  await work().finally(() => clearImmediate(timer))
  return turns
}

test('walking a folder yields, and can be cancelled', async () => {
  const folder = largeFolder()
  expect(await turnsDuring(async () => expect(await resolveSources(folder)).toHaveLength(FILES))).toBeGreaterThan(
    FILES / 20,
  )
  const controller = new AbortController()
  setImmediate(() => controller.abort('enough'))
  await expect(resolveSources(folder, { signal: controller.signal })).rejects.toBe('enough')
})

test('pruning files by their folders yields', async () => {
  const scan = (await open(largeFolder())).scan({ where: 'k = 7' })
  expect(await scan.count()).toBe(1)
  expect(await turnsDuring(() => scan.count())).toBeGreaterThan(FILES / 20)
})
