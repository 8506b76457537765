import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { countOutput } from '../../src/kernels/output-memory.node.ts'

const onLinux = test.runIf(process.platform === 'linux')

beforeEach(() => void vi.useFakeTimers())
afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
  vi.unstubAllGlobals()
})

onLinux('the guards of the heap are freed once large reads have paused', () => {
  const allocate = vi.spyOn(Buffer, 'allocUnsafeSlow')
  const held = () => allocate.mock.results.filter(({ value }) => value.length > 0).length
  for (let read = 0; read < 3; read++) {
    countOutput(2 ** 23)
    vi.advanceTimersByTime(9000)
  }
  expect(held()).toBe(3)
  vi.advanceTimersByTime(1000)
  expect(held()).toBe(0)
})

onLinux('a long stream frees its old guards as it goes, and the rest after it', () => {
  const allocate = vi.spyOn(Buffer, 'allocUnsafeSlow')
  const held = () => allocate.mock.results.filter(({ value }) => value.length > 0).length
  for (let batch = 0; batch < 600; batch++) countOutput(2 ** 23)
  expect(held()).toBe(32)
  vi.runAllTimers()
  expect(held()).toBe(0)
})

onLinux('without MessageChannel, as under jsdom, the pause raises no error', () => {
  vi.stubGlobal('MessageChannel', undefined)
  countOutput(2 ** 23)
  expect(vi.getTimerCount()).toBe(1)
  expect(() => vi.runAllTimers()).not.toThrow()
})
