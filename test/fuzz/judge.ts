// What counts as a finding.
import { inspect, isDeepStrictEqual } from 'node:util'
import { open, ParquetError, UNTRUSTED_LIMITS } from '../../src/index.ts'
import { buffersOf } from '../../src/vectors/shared-buffers.ts'
import { concatBytes, hex } from '../support/bytes.ts'
import { validateVector } from '../support/validate.ts'
import { column, list, WRITTEN_FORM, writeParquet } from '../support/writer.ts'

export class Finding extends Error {}

export const REFUSED = Symbol('refused')

/** Goes up at the start and at the end of each attempt, so that a watchdog on another thread can time the odd spells. */
export const heartbeat = { attempts: new Int32Array(1) }

/** Runs one read. The only failure that it may have is a ParquetError that was thrown on purpose. */
export async function attempt<T>(read: () => T | Promise<T>): Promise<T | typeof REFUSED> {
  Atomics.add(heartbeat.attempts, 0, 1)
  try {
    return await read()
  } catch (error) {
    if (error instanceof Finding) throw error
    if (!(error instanceof ParquetError)) throw new Finding(`Not a ParquetError: ${error?.stack ?? error}`)
    for (let cause = error.cause; cause; cause = cause.cause) {
      if ([TypeError, RangeError, ReferenceError, WebAssembly.RuntimeError].some(kind => cause instanceof kind)) {
        throw new Finding(`A ParquetError wraps an accident: ${cause.stack}`)
      }
    }
    return REFUSED
  } finally {
    Atomics.add(heartbeat.attempts, 0, 1)
  }
}

/** In no file but the canary. */
const SECRET = hex('c75ae93bc75a')
const secrets = (count: number) => concatBytes(Array(count).fill(SECRET.subarray(0, 4)))
const CANARY_ROWS = [{ x: [secrets(150), null, secrets(300)] }, { x: [] }, { x: [secrets(200)] }]
const CANARIES = [
  { codec: 'SNAPPY', encoding: 'RLE_DICTIONARY' },
  { codec: 'ZSTD', encoding: 'DELTA_BYTE_ARRAY' },
  { codec: 'LZ4_RAW', encoding: 'PLAIN', version: 2 },
].map(options => writeParquet([list('x', column('element', 'binary'))], CANARY_ROWS, options))
const canaryScans = await Promise.all(CANARIES.map(async bytes => (await open(bytes)).scan()))

/** Shows that the reader still works, and leaves SECRET in the memory that it reuses. */
export async function readCanary(turn: number): Promise<void> {
  const rows = await attempt(() => canaryScans[turn % canaryScans.length].toRows())
  if (!isDeepStrictEqual(rows, CANARY_ROWS)) throw new Finding('A sound file is misread after this input')
}

export function checkForLeak(buffer: ArrayBufferLike): void {
  if (Buffer.from(buffer).includes(SECRET)) throw new Finding('The result holds bytes of another file')
}

/** Turns every batch into rows, and returns their number and the first of them. */
export async function drain(
  scan,
  valueOptions: object = WRITTEN_FORM,
  kept = 500,
): Promise<{ count: number; rows: object[] }> {
  const result = { count: 0, rows: [] }
  for await (const batch of scan) {
    const buffers = new Set<ArrayBufferLike>()
    for (const { name } of batch.schema) {
      const vector = batch.column(name)
      if (vector.length !== batch.numRows) throw new Finding("A column does not have its batch's length")
      try {
        validateVector(vector)
      } catch (error) {
        throw new Finding(`A vector was handed out unsound: ${error.message}`)
      }
      buffersOf(vector, buffers)
    }
    for (const buffer of buffers) checkForLeak(buffer)
    result.rows.push(...batch.toRows(valueOptions).slice(0, kept - result.rows.length))
    result.count += batch.numRows
  }
  return result
}

export interface ReadPlan {
  open?: object
  scan?: object
  values?: object
  /** Rows kept for comparing the engines. */
  kept?: number
}

export function expectAgreement(a: unknown, b: unknown, who: string): void {
  if (a === REFUSED || b === REFUSED || isDeepStrictEqual(a, b)) return
  const [left, right] = [a, b].map(result =>
    inspect(result, { depth: null, breakLength: Number.POSITIVE_INFINITY, compact: true }),
  )
  let at = 0
  while (at < left.length && left[at] === right[at]) at++
  const excerpt = (text: string) => text.slice(Math.max(0, at - 80), at + 80)
  throw new Finding(`${who} disagree:\n  ${excerpt(left)}\n  ${excerpt(right)}`)
}

/** Reads a Parquet file with both engines. False if either refuses it. */
export async function readFile(bytes: Uint8Array, plan: ReadPlan): Promise<boolean> {
  const dataset = await attempt(() => open(bytes, { limits: UNTRUSTED_LIMITS, ...plan.open }))
  if (dataset === REFUSED) return false
  const read = (engine, more?) =>
    attempt(() => drain(dataset.scan({ ...plan.scan, ...more, engine }), plan.values, plan.kept))
  const results = [await read('vectorized'), await read('row')]
  if (!results.includes(REFUSED) && !isDeepStrictEqual(results[0], results[1])) {
    // Only the vectorized engine jumps by the offset index, and so may rightly pass over a damaged page.
    results[0] = await read('vectorized', { pruning: false })
    if (results[0] !== REFUSED) results[0] = await read('vectorized')
  }
  expectAgreement(results[0], results[1], 'The engines')
  return !results.includes(REFUSED)
}
