// Brings the numbers or times of two columns to one scale. Only a comparison with a float rounds, to the nearest double.
import { byteWidthOf, type DataType } from '../../common/data-type.ts'
import { getBit } from '../../vectors/bitmap.ts'
import type { AnyFixedVector, Vector } from '../../vectors/vector.ts'
import { isFloat } from '../domain.ts'
import { widenHalves } from './other-widths.ts'

/** Stored values are multiplied by `factor`; or, if `places` is set, divided by ten to that power and rounded. */
export interface Scaling {
  readonly factor: bigint
  readonly places?: number
}

const NANOSECONDS = { ms: 1_000_000n, us: 1000n, ns: 1n }
/** The greatest power of ten that a double holds exactly. */
const EXACT_PLACES = 22
const KEPT_LENGTH = 2 ** 17

export function scalingsOf(a: DataType, b: DataType): Scaling[] {
  const places = [a, b].map(type => (type.kind === 'decimal' ? type.scale : 0))
  if (isFloat(a) || isFloat(b)) return places.map(places => ({ factor: 1n, places }))
  const steps = [a, b].map((type, i) => {
    if (type.kind === 'date') return 86_400_000n * NANOSECONDS.ms
    return 'unit' in type ? NANOSECONDS[type.unit] : 10n ** BigInt(Math.max(...places) - places[i])
  })
  // The coarser step is a multiple of the finer.
  return steps.map((step, i) => ({ factor: step / steps[1 - i] || 1n }))
}

export function scaled(value: number | bigint, { factor, places }: Scaling): number | bigint {
  if (places === undefined) return BigInt(value) * factor
  return places === 0 ? Number(value) : Number(`${value}e${-places}`)
}

/** An array for each side of a comparison, used again by the next, since a new one costs as much as filling it. */
const kept: Float64Array[] = []

function keptArray(side: number, length: number): Float64Array {
  kept[side] ??= new Float64Array(KEPT_LENGTH)
  return kept[side].subarray(0, length)
}

/** The scaled values, valid until the next call for that `side`. Undefined if doubles cannot hold them exactly. */
export function doublesOf(vector: Vector, scaling: Scaling, side?: 0 | 1): Float64Array | undefined {
  if (vector.kind === 'float64') return vector.values
  const { length } = vector
  const doubles = side === undefined || length > KEPT_LENGTH ? new Float64Array(length) : keptArray(side, length)
  if (vector.kind === 'dictionary') {
    const entries = entryDoublesOf(vector.dictionary, scaling)
    if (entries) gatherInto(doubles, entries, vector.indices)
    return entries && doubles
  }
  const { kind, type, values } = vector as AnyFixedVector
  if (kind === 'boolean') for (let i = 0; i < length; i++) doubles[i] = getBit(values as Uint8Array, i)
  else if (kind === 'float16') doubles.set(widenHalves(values as Uint16Array))
  else if (byteWidthOf(type) < 8) doubles.set(values as Int32Array)
  else if (!narrowInto(doubles, values, kind !== 'uint64') || Math.abs(scaling.places ?? 0) > EXACT_PLACES) {
    if (scaling.places === undefined) return undefined
    const bigints = bigintsOf(vector, { factor: 1n })
    for (let i = 0; i < length; i++) doubles[i] = scaled(bigints[i], scaling) as number
    return doubles
  }
  if (scaling.places) {
    const divisor = Number(`1e${scaling.places}`)
    for (let i = 0; i < length; i++) doubles[i] /= divisor
  } else if (scaling.factor !== 1n) {
    const factor = Number(scaling.factor)
    for (let i = 0; i < length; i++) {
      doubles[i] *= factor
      if (!Number.isSafeInteger(doubles[i])) return undefined
    }
  }
  return doubles
}

function gatherInto(doubles: Float64Array, entries: Float64Array, indices: Int32Array): void {
  for (let i = 0; i < doubles.length; i++) doubles[i] = entries[indices[i]]
}

const converted = new WeakMap<Vector, Map<string, Float64Array | undefined>>()

/** Converts a dictionary's entries, once for all the batches that share it. */
function entryDoublesOf(dictionary: Vector, scaling: Scaling): Float64Array | undefined {
  const byScaling = converted.get(dictionary) ?? new Map<string, Float64Array | undefined>()
  converted.set(dictionary, byScaling)
  const key = `${scaling.factor} ${scaling.places}`
  if (!byScaling.has(key)) byScaling.set(key, doublesOf(dictionary, scaling))
  return byScaling.get(key)
}

/** Converts integers of 64 bits or more. Returns false if one of them takes more than 53. */
function narrowInto(doubles: Float64Array, values: ArrayBufferView, signed: boolean): boolean {
  const words = new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4)
  const stride = words.length / doubles.length
  let excess = 0
  for (let i = 0, at = 0; i < doubles.length; i++, at += stride) {
    const high = words[at + 1]
    const sign = signed ? high >> 31 : 0
    excess |= (high >> 21) ^ sign
    for (let word = 2; word < stride; word++) excess |= words[at + word] ^ sign
    doubles[i] = high * 2 ** 32 + (words[at] >>> 0)
  }
  return excess === 0
}

/** The values of a vector of whole numbers, each times the scaling's factor. */
export function bigintsOf(vector: Vector, { factor }: Scaling): ArrayLike<bigint> {
  const { kind, type, values } = (vector.kind === 'dictionary' ? vector.dictionary : vector) as AnyFixedVector
  const indices = vector.kind === 'dictionary' ? vector.indices : undefined
  const width = byteWidthOf(type)
  if (width === 8 && factor === 1n) {
    const stored = values as BigInt64Array
    if (!indices) return stored
    const taken = new (kind === 'uint64' ? BigUint64Array : BigInt64Array)(indices.length)
    for (let i = 0; i < indices.length; i++) taken[i] = stored[indices[i]]
    return taken
  }
  return Array.from({ length: vector.length }, (_, slot) => {
    const at = indices ? indices[slot] : slot
    if (kind !== 'decimal') return BigInt(values[at]) * factor
    let value = 0n
    for (let limb = width / 8 - 1; limb >= 0; limb--)
      value = (value << 64n) | (values[(at * width) / 8 + limb] as bigint)
    return BigInt.asIntN(width * 8, value) * factor
  })
}
