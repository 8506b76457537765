// Values as the kernels take them: numbers as words of 64 bits, and all others as bytes.
import { byteWidthOf, type DataType, isVariableWidth } from '../../common/data-type.ts'
import { take } from '../../compute/take.ts'
import * as forms from '../../kernels/assembly/aggregate/layout.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { fixedVector, type Nulls } from '../../vectors/create.ts'
import { sliceVector } from '../../vectors/slice.ts'
import { arrayClassOf, viewAs } from '../../vectors/typed-arrays.ts'
import { type AnyFixedVector, type DictionaryVector, isBytesVector, type Vector } from '../../vectors/vector.ts'
import type { Address, Workspace } from './kernel.ts'

/** `count` slots of a vector, at most CHUNK: those from `start` on, or the ones that a filter has picked from them. */
export interface Chunk {
  readonly vector: Vector
  readonly start: number
  readonly count: number
  readonly picks?: Picks
}

/** Ascending positions among the `span` slots from a chunk's start. */
export interface Picks {
  readonly address: Address
  readonly span: number
}

/** The digits that always fit a word. */
const WORD_DIGITS = 18

/** Copying one picked value by itself costs about as much as copying this many bytes in a row. */
const PICK_BYTES = 128

const FORMS: Partial<Record<DataType['kind'], number>> = {
  int8: forms.INT8,
  uint8: forms.UINT8,
  int16: forms.INT16,
  uint16: forms.UINT16,
  uint32: forms.UINT32,
  float16: forms.FLOAT16,
  float32: forms.FLOAT32,
  decimal: forms.DECIMAL128,
}

export function fitsWord(type: DataType): boolean {
  if (type.kind === 'decimal') return type.precision <= WORD_DIGITS
  return !isVariableWidth(type) && type.kind !== 'fixedBinary' && type.kind !== 'uuid' && type.kind !== 'interval'
}

export function isFloating({ kind }: DataType): boolean {
  return kind.startsWith('float')
}

/** Fills `workspace.words` with integers or, for floats, doubles. Null slots are 0. */
export function loadWords(workspace: Workspace, chunk: Chunk): Address {
  const { vector, start, count, picks } = chunk
  const { kernels, words } = workspace
  const { values } = vector as AnyFixedVector
  const width = byteWidthOf(vector.type)
  const span = picks?.span ?? count
  const end = start + span
  const form = FORMS[vector.type.kind] ?? forms.INT32
  if (vector.kind === 'null') workspace.view(words, span * 8).fill(0)
  else if (vector.kind === 'boolean') {
    kernels.widen(forms.BITS, workspace.load(values, start >>> 3, (end + 7) >>> 3), start & 7, span, words)
  } else if (width === 8) return loadFixed(workspace, chunk, words)
  else if (width < 4 || 2 * count > span)
    kernels.widen(form, workspace.load(values, start * width, end * width), 0, span, words)
  else {
    // Few are picked, so only those are widened.
    kernels.widen(form, loadFixed(workspace, chunk), 0, count, words)
    return words
  }
  if (picks) kernels.gather(words, 8, picks.address, count, words)
  return words
}

/** Returns the address of fixed-width values as they are stored. Without a `target`, it lasts until the next load. */
export function loadFixed(workspace: Workspace, { vector, start, count, picks }: Chunk, target?: Address): Address {
  const { values } = vector as AnyFixedVector
  const width = byteWidthOf(vector.type)
  const span = picks?.span ?? count
  const address = target ?? workspace.input(span * width)
  if (picks && count * PICK_BYTES < span * width && values.byteOffset % 4 === 0) {
    const source = new Int32Array(values.buffer, values.byteOffset + start * width, (span * width) / 4)
    copyPicked(source, width / 4, workspace.int32s(), picks.address >>> 2, count, address >>> 2)
  } else {
    workspace.write(address, values, start * width, (start + span) * width)
    if (picks) workspace.kernels.gather(address, width, picks.address, count, address)
  }
  return address
}

/** `picks` and `target` are places in `memory`. */
function copyPicked(
  source: Int32Array,
  stride: number,
  memory: Int32Array,
  picks: number,
  count: number,
  target: number,
): void {
  for (let i = 0; i < count; i++) {
    for (let from = memory[picks + i] * stride, end = from + stride; from < end; from++) memory[target++] = source[from]
  }
}

/**
 * Fills `workspace.offsets`, also for slots that are not picked, and returns the address from which they count. It
 * lasts until the next load.
 */
export function loadBytes(workspace: Workspace, { vector, start, count, picks }: Chunk): Address {
  const span = picks?.span ?? count
  if (isBytesVector(vector)) {
    const { offsets, data } = vector
    workspace.write(workspace.offsets, offsets, start * 4, (start + span + 1) * 4)
    return workspace.load(data, offsets[start], offsets[start + span]) - offsets[start]
  }
  workspace.kernels.sequence(workspace.offsets, span + 1, byteWidthOf(vector.type))
  return loadFixed(workspace, { vector, start, count: span })
}

/** Writes a dictionary vector's indices to `target`. */
export function loadIndices(workspace: Workspace, { vector, start, count, picks }: Chunk, target: Address): void {
  workspace.write(target, (vector as DictionaryVector).indices, start * 4, (start + (picks?.span ?? count)) * 4)
  if (picks) workspace.kernels.gather(target, 4, picks.address, count, target)
}

/** Fills `workspace.nulls` with the positions of the chunk's nulls, and returns how many there are. */
export function loadNulls(workspace: Workspace, { vector: { validity }, start, count, picks }: Chunk): number {
  if (!validity) return 0
  const { kernels, nulls } = workspace
  const bitmap = workspace.load(validity, start >>> 3, (start + (picks?.span ?? count) + 7) >>> 3)
  return picks
    ? kernels.findPickedNulls(bitmap, start & 7, picks.address, count, nulls)
    : kernels.findBits(bitmap, start & 7, count, false, nulls)
}

/** The chunk's slots as a vector of their own, for work that no kernel does. */
export function vectorOfChunk(workspace: Workspace, { vector, start, count, picks }: Chunk): Vector {
  const slice = sliceVector(vector, start, start + (picks?.span ?? count))
  return picks ? take(slice, viewAs(Int32Array, workspace.view(picks.address, count * 4))) : slice
}

/** Splits a whole vector into chunks. */
export function* chunksOf(vector: Vector): Generator<Chunk> {
  for (let start = 0; start < vector.length; start += forms.CHUNK) {
    yield { vector, start, count: Math.min(forms.CHUNK, vector.length - start) }
  }
}

/** The reverse of `loadWords`, for words that the type can hold. It may share their bytes. */
export function vectorOfWords(type: DataType, words: ArrayBufferView, nulls: Nulls | undefined): Vector {
  const halves = viewAs(Int32Array, words)
  const length = halves.length / 2
  const width = byteWidthOf(type)
  if (width === 8) return fixedVector(type, length, words, nulls)
  if (type.kind === 'boolean') {
    const bits = newBitmap(length)
    for (let i = 0; i < length; i++) bits[i >>> 3] |= halves[i * 2] << (i & 7)
    return fixedVector(type, length, bits, nulls)
  }
  if (type.kind === 'decimal') {
    const limbs = new Int32Array(length * 4)
    for (let i = 0; i < length; i++) {
      limbs[i * 4] = halves[i * 2]
      limbs[i * 4 + 1] = halves[i * 2 + 1]
      limbs[i * 4 + 2] = limbs[i * 4 + 3] = halves[i * 2 + 1] >> 31
    }
    return fixedVector(type, length, limbs, nulls)
  }
  const values = viewAs(arrayClassOf(type), new Uint8Array(length * width)) as Int32Array
  if (isFloating(type)) {
    const doubles = viewAs(Float64Array, words)
    values.set(type.kind === 'float16' ? doubles.map(float16Bits) : doubles)
  } else for (let i = 0; i < length; i++) values[i] = halves[i * 2]
  return fixedVector(type, length, values, nulls)
}

/** The bits of a number that is exactly a float16. */
function float16Bits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0
  const magnitude = Math.min(Math.abs(value), 2 ** 16)
  const exponent = Math.max(-14, Math.floor(Math.log2(magnitude)))
  return sign | (((exponent + 14) << 10) + magnitude * 2 ** (10 - exponent))
}
