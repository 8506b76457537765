import { isDeepStrictEqual } from 'node:util'
import { expect } from 'vitest'
import { open } from '../../src/index.ts'
import { childrenOf } from '../../src/vectors/parts.ts'
import { validateVector } from './validate.ts'
import { WRITTEN_FORM } from './writer.ts'

export const ENGINES = ['vectorized', 'row'] as const

/** The rows in the form that `writeParquet` takes. Every vector's layout is checked on the way. */
export async function readRows(bytes: Uint8Array, scanOptions = {}, openOptions = {}): Promise<object[]> {
  const rows = []
  for await (const batch of (await open(bytes, openOptions)).scan(scanOptions)) {
    if (batch.numRows > (scanOptions.batchRows ?? Number.POSITIVE_INFINITY)) throw new Error('A batch is too long')
    for (const { name } of batch.schema) {
      validateVector(batch.column(name))
      checkLayout(batch.column(name), scanOptions)
    }
    for (const row of batch.toRows(WRITTEN_FORM)) rows.push(row)
  }
  return rows
}

/** What the API promises about buffers and rows cannot show. */
function checkLayout(vector, options): void {
  const demand = (holds: boolean, promise: string) => {
    if (!holds) throw new Error(`A ${vector.kind} vector breaks a promise: ${promise}`)
  }
  demand(vector.nullCount > 0 || !vector.validity, 'no validity without nulls')
  demand(vector.kind !== 'dictionary' || options.dictionaries === 'keep', 'dictionaries only on request')
  const compact = options.structLayout === 'compact'
  if (vector.kind === 'struct') {
    demand(vector.structOffsets ? compact : !compact || vector.nullCount === 0, 'the struct layout asked for')
  }
  for (let slot = 0; vector.nullCount > 0 && slot < vector.length; slot++) {
    if (!vector.isNull(slot)) continue
    if (vector.kind === 'struct' && !compact)
      demand(
        vector.children.every(child => child.isNull(slot)),
        'null children',
      )
    else if (vector.kind === 'boolean')
      demand((vector.values[slot >> 3] & (1 << (slot & 7))) === 0, 'false under a null')
    else if (ArrayBuffer.isView(vector.values)) {
      const width = vector.values.length / vector.length
      demand(
        vector.values.subarray(slot * width, (slot + 1) * width).every(part => !part),
        'zero under a null',
      )
    }
  }
  for (const child of childrenOf(vector)) checkLayout(child, options)
}

/** `toStrictEqual`, which is slow on long rows and so runs only to describe a difference. */
export function expectRows(actual: object[], expected: object[]): void {
  if (!isDeepStrictEqual(actual, expected)) expect(actual).toStrictEqual(expected)
}

/** Matches a ParquetError. */
export function failure(code: string, message: RegExp | string = '') {
  const text = typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message)
  return expect.objectContaining({ name: 'ParquetError', code, message: text })
}
