import { ParquetError } from './errors.ts'

/**
 * Returns a function that loads a feature's module on its first call. Every `import()` of the library goes through it.
 * The module is kept, since a repeated `import()` passes through the loader each time. A failure is not kept.
 */
export function onDemand<Module>(feature: string, importModule: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined
  return () =>
    (loading ??= importModule().catch(cause => {
      loading = undefined
      throw new ParquetError(
        'IO',
        `Intarsia's code for ${feature} could not be loaded: ${cause?.message}`,
        {},
        { cause },
      )
    }))
}
