import { defineConfig } from 'vitest/config'

/** Set by scripts/properties.mjs. */
const times = Number(process.env.PROPERTY_TIMES ?? 0)
const project = (name, include, exclude, timeout, setupFiles = []) => ({
  test: { name, include, exclude, setupFiles, testTimeout: timeout, hookTimeout: timeout },
})

export default defineConfig({
  test: {
    projects: [
      project(
        'unit',
        ['test/**/*.test.ts'],
        ['test/integration/**'],
        120_000 * (times || 1),
        times ? ['test/support/long-run.ts'] : [],
      ),
      project('integration', ['test/integration/**/*.test.ts'], ['**/node_modules/**'], 300_000),
    ],
    coverage: {
      include: ['src/**/*.ts'],
      exclude: ['src/kernels/assembly/**', '**/generated/**'],
      reporter: ['text-summary', 'html'],
      reportOnFailure: true,
    },
  },
})
