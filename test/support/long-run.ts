// The setup of `npm run test:properties`: every property gets the run's seed, and a multiple of its usual cases.
import { vi } from 'vitest'

vi.mock('fast-check', async importOriginal => {
  const fc = await importOriginal<typeof import('fast-check')>()
  const assert = (property, parameters: { numRuns?: number } = {}) =>
    fc.assert(property, {
      ...parameters,
      seed: Number(process.env.PROPERTY_SEED),
      numRuns: (parameters.numRuns ?? 100) * Number(process.env.PROPERTY_TIMES),
    })
  return { ...fc, assert, default: { ...fc.default, assert } }
})
