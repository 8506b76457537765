import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Heap } from '../../src/kernels/heap.ts'
import { failure } from '../support/read.ts'

/** What a kernel may write past the end of a block. */
const PADDING = 128

const size = fc.oneof(fc.nat(300), fc.nat(5000), fc.nat(100_000))
const step = fc.oneof(fc.record({ size }), fc.record({ frees: fc.nat() }))

test('blocks and their padding never overlap, and all that is freed is joined again', () => {
  const heap = new Heap()
  const lowest = heap.allocate(0)
  heap.kernels.free(lowest)
  const property = fc.property(fc.array(step, { minLength: 50, maxLength: 150 }), steps => {
    const live = []
    const release = index => {
      const [{ address, end, mark }] = live.splice(index, 1)
      expect(Buffer.compare(heap.bytes.subarray(address, end), Buffer.alloc(end - address, mark))).toBe(0)
      heap.kernels.free(address)
    }
    for (const [i, { size, frees }] of steps.entries()) {
      if (size !== undefined) {
        const address = heap.allocate(size)
        expect(address % 16).toBe(0)
        live.push({ address, end: address + size + PADDING, mark: i + 1 })
        heap.bytes.fill(i + 1, address, address + size + PADDING)
      } else if (live.length > 0) release(frees % live.length)
    }
    while (live.length > 0) release(live.length >> 1)
    expect(heap.kernels.allocatedBytes()).toBe(0)
    const whole = heap.allocate(2 ** 24)
    expect(whole).toBe(lowest)
    heap.kernels.free(whole)
  })
  fc.assert(property, { seed: 1, numRuns: 40 })
})

test('freed neighbours serve a block that neither could hold alone', () => {
  const heap = new Heap()
  const [first, second, third] = [1000, 1000, 1000, 1000].map(bytes => heap.allocate(bytes))
  for (const address of [first, third, second]) heap.kernels.free(address)
  expect(heap.allocate(3000)).toBe(first)
})

test.each([2 ** 32 - 200, 2 ** 32, 2 ** 32 + 64, 2 ** 53])('%d bytes are refused, and the heap goes on', bytes => {
  const heap = new Heap()
  const freed = heap.allocate(1000)
  heap.allocate(1000)
  heap.kernels.free(freed)
  expect(() => heap.allocate(bytes)).toThrow(failure('LIMIT', 'no room'))
  expect(heap.allocate(1000)).toBe(freed)
})
