// A section is one node's buffers, end to end: offsets, values, validity. In that order each is aligned with no padding.
import { type DataType, isVariableWidth } from '../../common/data-type.ts'
import { corrupt, ParquetError } from '../../common/errors.ts'
import { countBits, getBit } from '../../vectors/bitmap.ts'
import { valuesByteLength } from '../../vectors/typed-arrays.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { NodeData } from '../node-data.ts'
import type { FrameReader, FrameWriter } from './bytes.ts'

export const PLAIN = 0
export const INDICES = 1
export const COMPACT = 2

/** The most that one typed array can view in Node 20. */
const MAX_SECTION_BYTES = 2 ** 32 - 1

/** All that is needed to find, check and read a section. */
export interface SectionEntry {
  readonly form: number
  readonly slots: number
  readonly nullCount: number
  readonly valueBytes: number
  readonly checksum: number
}

export function entryOf(type: DataType, data: NodeData, checksum: number): SectionEntry {
  const form = data.dictionary ? INDICES : type.kind === 'struct' && data.offsets ? COMPACT : PLAIN
  const entry = { form, slots: data.length, nullCount: data.nullCount, valueBytes: data.values?.length ?? 0, checksum }
  checkEntry(type, entry)
  return entry
}

export function writeEntry(writer: FrameWriter, entry: SectionEntry): void {
  writer.u8(entry.form)
  writer.u32(entry.slots)
  writer.u32(entry.nullCount)
  writer.u64(entry.valueBytes)
  writer.u32(entry.checksum)
}

export function readEntry(reader: FrameReader, type: DataType): SectionEntry {
  const entry = {
    form: reader.u8(),
    slots: reader.u32(),
    nullCount: reader.u32(),
    valueBytes: reader.u64(),
    checksum: reader.u32(),
  }
  checkEntry(type, entry)
  return entry
}

function hasValues({ kind }: DataType): boolean {
  return kind !== 'null' && kind !== 'list' && kind !== 'map' && kind !== 'struct' && kind !== 'variant'
}

function checkEntry(type: DataType, entry: SectionEntry): void {
  const { form, slots, nullCount, valueBytes } = entry
  const formFits =
    form === PLAIN || (form === INDICES && hasValues(type)) || (form === COMPACT && type.kind === 'struct')
  const countsFit = slots < 2 ** 31 && (type.kind === 'null' ? nullCount === slots : nullCount <= slots)
  const sizeFits =
    form === PLAIN && isVariableWidth(type)
      ? valueBytes < 2 ** 31
      : valueBytes === (form === INDICES ? slots * 4 : valuesByteLength(type, slots))
  if (!formFits || !countsFit || !sizeFits) throw corrupt(`The stored data does not fit the schema's type ${type.kind}`)
  if (sectionBytes(type, entry) > MAX_SECTION_BYTES) {
    throw new ParquetError('LIMIT', 'One leaf of one batch takes 4 GiB or more; import with a smaller batchBytes')
  }
}

function offsetCount(type: DataType, { form, slots }: SectionEntry): number | undefined {
  if (form === COMPACT) return slots
  return form === PLAIN && (isVariableWidth(type) || type.kind === 'list' || type.kind === 'map')
    ? slots + 1
    : undefined
}

function validityBytes(type: DataType, { slots, nullCount }: SectionEntry): number {
  return nullCount > 0 && type.kind !== 'null' ? Math.ceil(slots / 8) : 0
}

export function sectionBytes(type: DataType, entry: SectionEntry): number {
  return (offsetCount(type, entry) ?? 0) * 4 + entry.valueBytes + validityBytes(type, entry)
}

/**
 * Views the section in `buffer`, which it fills, and checks all that a reader of the vector relies on. `childSlots`
 * is where the offsets of a list or a map must end.
 */
export function decodeSection(
  type: DataType,
  entry: SectionEntry,
  buffer: ArrayBufferLike,
  childSlots: number,
  dictionary?: Vector,
): NodeData {
  const { form, slots, nullCount, valueBytes } = entry
  const count = offsetCount(type, entry)
  const offsets = count === undefined ? undefined : new Int32Array(buffer, 0, count)
  const valuesAt = offsets?.byteLength ?? 0
  const values = hasValues(type) ? new Uint8Array(buffer, valuesAt, valueBytes) : undefined
  const validity = validityBytes(type, entry) > 0 ? new Uint8Array(buffer, valuesAt + valueBytes) : undefined
  if (validity && slots - countBits(validity, slots) !== nullCount) throw corrupt('A stored null count is wrong')
  if (offsets && form === COMPACT) checkRanks(offsets, validity)
  else if (offsets) checkOffsets(offsets, values ? valueBytes : childSlots, validity)
  if (dictionary) checkIndices(new Uint32Array(buffer, 0, slots), dictionary.length, validity)
  return { length: slots, nullCount, validity, offsets, values, dictionary }
}

function checkOffsets(offsets: Int32Array, end: number, validity: Uint8Array | undefined): void {
  let sound = offsets[0] === 0 && offsets[offsets.length - 1] === end
  for (let i = 1; sound && i < offsets.length; i++) sound = offsets[i - 1] <= offsets[i]
  if (!sound) throw corrupt('Stored offsets are out of order or out of range')
  for (let i = 0; validity && i < offsets.length - 1; i++) {
    if (offsets[i] !== offsets[i + 1] && !getBit(validity, i)) throw corrupt('A stored null is not empty')
  }
}

function checkRanks(offsets: Int32Array, validity: Uint8Array | undefined): void {
  for (let i = 0, rank = 0; i < offsets.length; i++) {
    if (offsets[i] !== rank) throw corrupt('Stored struct offsets disagree with the nulls')
    rank += validity ? getBit(validity, i) : 1
  }
}

/** Checks that indices are in range. A null slot has index 0, even if the dictionary is empty. */
function checkIndices(indices: Uint32Array, entries: number, validity: Uint8Array | undefined): void {
  for (let i = 0; i < indices.length; i++) {
    const limit = !validity || getBit(validity, i) ? entries : 1
    if (indices[i] >= limit) throw corrupt('A stored dictionary index is out of range')
  }
}
