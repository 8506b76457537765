import type { DataType } from '../../common/data-type.ts'
import { take } from '../../compute/take.ts'
import { countBits, getBit, sliceBitmap } from '../../vectors/bitmap.ts'
import type { Vector } from '../../vectors/vector.ts'
import { dataOf, type NodeData } from '../node-data.ts'
import { boundRun } from './kernel.ts'
import type { OrderTracker } from './order.ts'
import { bounded, countsOnly, mergeSummaries, type Summary, scalarFormOf } from './summary.ts'

/** Summarises slots [start, end) of a leaf. `order` is shown them too, for as long as it finds an order possible. */
export function summarise(type: DataType, data: NodeData, start: number, end: number, order: OrderTracker): Summary {
  if (!scalarFormOf(type)) {
    return countsOnly(end - start, type.kind === 'null' ? end - start : countNulls(data, start, end))
  }
  // Nulls at either end do not spoil an order, so they are set apart.
  const { validity } = data
  let from = start
  let to = end
  while (validity && from < to && !getBit(validity, from)) from++
  while (validity && from < to && !getBit(validity, to - 1)) to--
  const parts: Summary[] = []
  if (from > start) order.addNulls()
  if (from < to && data.dictionary) parts.push(summariseIndices(type, data, from, to, order))
  else if (from < to) summariseValues(type, data, from, to, order, parts)
  if (to < end) order.addNulls()
  const outerNulls = end - start - (to - from)
  if (outerNulls > 0) parts.push(countsOnly(outerNulls, outerNulls))
  return mergeSummaries(parts)
}

function countNulls({ validity }: NodeData, start: number, end: number): number {
  return validity ? end - start - countBits(sliceBitmap(validity, start, end), end - start) : 0
}

function summariseValues(
  type: DataType,
  data: NodeData,
  start: number,
  end: number,
  order: OrderTracker,
  parts: Summary[],
): void {
  const isNan = nanTest(type, data)
  for (let slot = start; slot < end; ) {
    let nulls = 0
    let nans = 0
    for (; slot < end; slot++) {
      if (data.validity && !getBit(data.validity, slot)) nulls++
      else if (isNan?.(slot)) nans++
      else break
    }
    if (nulls + nans > 0) {
      order.ruleOut()
      parts.push(countsOnly(nulls + nans, nulls, nans))
    }
    if (slot === end) return
    const run = boundRun(type, data, slot, end, order.possible)
    order.addValues(run.min, run.max, run.order)
    parts.push(bounded(run.min, run.max, run.end - slot, run.nullCount, run.nanCount))
    slot = run.end
  }
}

function nanTest({ kind }: DataType, { values, length }: NodeData): ((slot: number) => boolean) | undefined {
  if (!values || !kind.startsWith('float')) return undefined
  const buffer = values.buffer as ArrayBuffer
  if (kind === 'float16') {
    const halves = new Uint16Array(buffer, values.byteOffset, length)
    return slot => (halves[slot] & 0x7fff) > 0x7c00
  }
  const floats = new (kind === 'float32' ? Float32Array : Float64Array)(buffer, values.byteOffset, length)
  return slot => Number.isNaN(floats[slot])
}

/** Summarises a dictionary-encoded leaf by the entries that it uses. The slots at both ends must be valid. */
function summariseIndices(type: DataType, data: NodeData, start: number, end: number, order: OrderTracker): Summary {
  const dictionary = data.dictionary as Vector
  const { buffer, byteOffset } = data.values as Uint8Array
  const indices = new Int32Array(buffer, byteOffset, data.length)
  const nullCount = countNulls(data, start, end)
  const validity = nullCount > 0 ? data.validity : undefined
  if (validity) order.ruleOut()
  const used = order.possible
    ? entryOfEachRun(indices, start, end)
    : distinctEntries(indices, validity, start, end, dictionary.length)
  const entries = summarise(type, dataOf(take(dictionary, used)), 0, used.length, order)
  let nanCount = 0
  const isNan = entries.nanCount > 0 && nanTest(type, dataOf(dictionary))
  for (let slot = start; isNan && slot < end; slot++) {
    if ((!validity || getBit(validity, slot)) && isNan(indices[slot])) nanCount++
  }
  return { ...entries, valueCount: end - start, nullCount, nanCount }
}

function entryOfEachRun(indices: Int32Array, start: number, end: number): Int32Array {
  const entries = [indices[start]]
  for (let slot = start + 1; slot < end; slot++) if (indices[slot] !== indices[slot - 1]) entries.push(indices[slot])
  return Int32Array.from(entries)
}

/** A flag for each dictionary entry, reused by `distinctEntries`. All are 0 between calls. */
let seen: Uint8Array | undefined
const KEPT_FLAGS = 2 ** 20

function distinctEntries(
  indices: Int32Array,
  validity: Uint8Array | undefined,
  start: number,
  end: number,
  dictionaryLength: number,
): Int32Array {
  const flags = seen && seen.length >= dictionaryLength ? seen : new Uint8Array(dictionaryLength)
  if (flags.length <= KEPT_FLAGS) seen = flags
  const entries = new Int32Array(Math.min(end - start, dictionaryLength))
  let count = 0
  for (let slot = start; slot < end && count < dictionaryLength; slot++) {
    const entry = indices[slot]
    if (flags[entry] !== 0 || (validity && !getBit(validity, slot))) continue
    flags[entry] = 1
    entries[count++] = entry
  }
  for (let i = 0; i < count; i++) flags[entries[i]] = 0
  return entries.subarray(0, count)
}
