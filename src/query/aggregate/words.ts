// Values as the kernels take them: numbers as words of 64 bits, and all others as bytes.
import { byteWidthOf, type DataType, isVariableWidth } from '../../common/data-type.ts'
import * as forms from '../../kernels/assembly/aggregate/layout.ts'
import { newBitmap } from '../../vectors/bitmap.ts'
import { fixedVector, type Nulls } from '../../vectors/create.ts'
import { arrayClassOf, viewAs } from '../../vectors/typed-arrays.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../../vectors/vector.ts'
import type { Address, Workspace } from './kernel.ts'

/** Slots [start, start + count) of a vector, at most CHUNK of them. */
export interface Chunk {
  readonly vector: Vector
  readonly start: number
  readonly count: number
}

/** The digits that always fit a word. */
const WORD_DIGITS = 18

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
export function loadWords(workspace: Workspace, { vector, start, count }: Chunk): Address {
  const { kernels, words } = workspace
  const { values } = vector as AnyFixedVector
  const width = byteWidthOf(vector.type)
  const end = start + count
  if (vector.kind === 'null') workspace.view(words, count * 8).fill(0)
  else if (vector.kind === 'boolean') {
    kernels.widen(forms.BITS, workspace.load(values, start >>> 3, (end + 7) >>> 3), start & 7, count, words)
  } else if (width === 8) workspace.write(words, values, start * 8, end * 8)
  else
    kernels.widen(
      FORMS[vector.kind as 'int8'] ?? forms.INT32,
      workspace.load(values, start * width, end * width),
      0,
      count,
      words,
    )
  return words
}

/** Fills `workspace.offsets`, and returns the address from which they count. It lasts until the next load. */
export function loadBytes(workspace: Workspace, { vector, start, count }: Chunk): Address {
  const end = start + count
  if (isBytesVector(vector)) {
    const { offsets, data } = vector
    workspace.write(workspace.offsets, offsets, start * 4, (end + 1) * 4)
    return workspace.load(data, offsets[start], offsets[end]) - offsets[start]
  }
  const width = byteWidthOf(vector.type)
  workspace.kernels.sequence(workspace.offsets, count + 1, width)
  return workspace.load((vector as AnyFixedVector).values, start * width, end * width)
}

/** Fills `workspace.nulls` with the positions of the chunk's nulls, and returns how many there are. */
export function loadNulls(workspace: Workspace, { vector: { validity }, start, count }: Chunk): number {
  if (!validity) return 0
  const bitmap = workspace.load(validity, start >>> 3, (start + count + 7) >>> 3)
  return workspace.kernels.findNulls(bitmap, start & 7, count, workspace.nulls)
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
