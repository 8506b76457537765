import { ParquetError } from '../common/errors.ts'

export { listLocal } from './local/list-local.node.ts'
export { objectSource } from './object-source.ts'

/** The URL that a string without a scheme is relative to. Node has none: such a string is a path. */
export function baseUrl(): string | undefined {
  return undefined
}

export function environment(name: string): string | undefined {
  try {
    return process.env[name] || undefined
  } catch (cause) {
    throw new ParquetError('IO', `The environment variable ${name} may not be read`, {}, { cause })
  }
}
