// All scans share one time slice. The clock moves only when rows are decoded, so that work is counted and not timed.
import { expect, onTestFinished, test, vi } from 'vitest'
import { nextTask, pace } from '../../src/common/next-task.ts'
import { BatchCache, open } from '../../src/index.ts'
import { RowGroupDecoder } from '../../src/reader/row-group-decoder.ts'
import { orders, ordersBytes, watchedSource } from '../cache/support.ts'

/** Stops the clock. `work(ms)` moves it, and `longest` is the most that it has moved between two turns of the loop. */
async function watchedLoop() {
  await nextTask()
  let now = Date.now()
  let lastTurn = now
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now)
  const loop = {
    longest: 0,
    work(ms) {
      now += ms
      loop.longest = Math.max(loop.longest, now - lastTurn)
    },
  }
  let timer = setImmediate(function turn() {
    lastTurn = now
    timer = setImmediate(turn)
  })
  onTestFinished(() => {
    clock.mockRestore()
    clearImmediate(timer)
  })
  return loop
}

test.each([
  ['bytes', undefined],
  ['bytes', 'zone > 2'],
  ['a source that waits', 'zone > 2'],
])('20 scans of %s block the event loop no longer than one (%s)', async (kind, where) => {
  const bytes = ordersBytes(orders(300), { rowGroupRows: 50 })
  const scan = (await open(kind === 'bytes' ? bytes : watchedSource(bytes))).scan({ where })
  const { numRows } = await scan.toTable()
  const loop = await watchedLoop()
  const { decode } = RowGroupDecoder.prototype
  const spy = vi.spyOn(RowGroupDecoder.prototype, 'decode').mockImplementation(function (...args) {
    loop.work(4)
    decode.apply(this, args)
  })
  onTestFinished(() => spy.mockRestore())
  const tables = await Promise.all(Array.from({ length: 20 }, () => scan.toTable()))
  expect(tables.map(table => table.numRows)).toEqual(Array(20).fill(numRows))
  // A slice has room for three steps, and two slices can meet where the first began outside a turn.
  expect(loop.longest).toBeGreaterThanOrEqual(12)
  expect(loop.longest).toBeLessThanOrEqual(24)
})

test('busy callers take turns, and one that is cancelled leaves the line', async () => {
  const loop = await watchedLoop()
  const order = []
  const controller = new AbortController()
  async function busy(name, signal?) {
    for (let step = 0; step < 3; step++) {
      const turn = pace(signal)
      if (turn) await turn
      order.push(name)
      loop.work(11)
    }
  }
  const all = Promise.all([busy('a'), busy('b'), busy('x', controller.signal).catch(reason => reason), busy('c')])
  controller.abort('enough')
  expect(await all).toContain('enough')
  expect(order.join('')).toMatch(/^abcabc[abc]{3}$/)
})

test('a lookup after an idle time waits for no turn', async () => {
  const table = await new BatchCache({ maxBytes: 1e6 }).import((await open(ordersBytes(orders(10)))).scan())
  const lookup = table.scan({ where: 'id = 3' })
  await lookup.toRows()
  const loop = await watchedLoop()
  await lookup.toRows()
  await nextTask()
  loop.work(1000)
  expect(await Promise.race([lookup.toRows(), nextTask()])).toHaveLength(1)
})
