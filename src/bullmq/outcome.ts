// Encodes a job's result or error. BullMQ stores JSON, which has no bigint, Map or Date, and keeps only the message of
// an error.
import { deserialize, serialize } from 'node:v8'
import { type ErrorLocation, ParquetError } from '../common/errors.ts'

export type Outcome =
  | { readonly value: string }
  | { readonly error: { readonly code: string; readonly reason: string; readonly location: ErrorLocation } }

export function success(value: unknown): Outcome {
  try {
    return { value: serialize(value).toString('base64') }
  } catch (error) {
    return failure(
      new ParquetError('BAD_QUERY', `The map function's result cannot be stored: ${(error as Error).message}`),
    )
  }
}

export function failure({ code, reason, location }: ParquetError): Outcome {
  return { error: { code, reason, location } }
}

/** The map function's result, or the error that it met. */
export function resultOf(outcome: Outcome | null | undefined): unknown {
  if (typeof outcome === 'object' && outcome !== null) {
    if ('error' in outcome) throw new ParquetError(outcome.error.code, outcome.error.reason, outcome.error.location)
    if ('value' in outcome) return deserialize(Buffer.from(outcome.value, 'base64'))
  }
  throw new ParquetError('JOB', "A job's result is not from splitProcessor; does another worker use the same queue?")
}
