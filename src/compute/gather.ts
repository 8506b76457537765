// Copies runs of rows from one or more vectors into a new one.

import { byteWidthOf } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { countRows } from '../common/row-ranges.ts'
import { copyBits, fullBitmap, newBitmap, nullsFrom, rankBits } from '../vectors/bitmap.ts'
import { childParts, childrenOf } from '../vectors/children.ts'
import { derive, viewAs } from '../vectors/parts.ts'
import { childSlotOf } from '../vectors/slice.ts'
import {
  type AnyBytesVector,
  type AnyFixedVector,
  type DictionaryVector,
  isBytesVector,
  type StructVector,
  type Vector,
} from '../vectors/vector.ts'

/** Rows of a vector as `[start, end, start, end, ...]`. Unlike RowRanges, these may be empty, repeat or go backwards. */
export interface Piece<V = Vector> {
  readonly vector: V
  readonly ranges: readonly number[]
}

const MAX_OFFSET = 2 ** 31 - 1

export function checkOffset(total: number): void {
  if (total <= MAX_OFFSET) return
  throw new ParquetError('LIMIT', `One vector cannot hold ${total} bytes or items; use smaller batches`)
}

/** The pieces, one after another. They must agree in type, in struct layout and in their dictionaries. */
export function gather(pieces: readonly Piece[]): Vector {
  const first = pieces[0].vector
  const length = totalLength(pieces)
  const hasNulls = pieces.some(piece => piece.vector.validity)
  const validity = hasNulls ? gatherBits(pieces, length, v => v.validity ?? fullBitmap(v.length)) : undefined
  const base = { length, nulls: nullsFrom(validity, length) }
  const children = (inner: readonly Piece[]) => {
    const nth = (n: number) => gather(inner.map(({ vector, ranges }) => ({ vector: childrenOf(vector)[n], ranges })))
    return childParts(
      first,
      childrenOf(first).map((_, n) => nth(n)),
    )
  }
  if ('offsets' in first) {
    const spans = mapBounds(pieces, (vector, row) => (vector as typeof first).offsets[row])
    checkOffset(totalLength(spans))
    const offsets = gatherOffsets(pieces as readonly Piece<typeof first>[], length)
    if (!isBytesVector(first)) return derive(first, { ...base, offsets, ...children(spans) })
    return derive(first, { ...base, offsets, data: gatherBytes(spans, 1, v => (v as AnyBytesVector).data) })
  }
  switch (first.kind) {
    case 'null':
      return derive(first, base)
    case 'boolean':
      return derive(first, { ...base, values: gatherBits(pieces, length, v => (v as typeof first).values) })
    case 'dictionary': {
      const bytes = gatherBytes(pieces, 4, v => (v as DictionaryVector).indices)
      return derive(first, { ...base, indices: viewAs(Int32Array, bytes) })
    }
    case 'struct': {
      const slots = mapBounds(pieces, (vector, row) => childSlotOf(vector as StructVector, row))
      return derive(first, {
        ...base,
        ...children(slots),
        structOffsets: first.structOffsets && rankBits(validity, length),
      })
    }
    case 'variant':
      return derive(first, { ...base, ...children(pieces) })
    default:
      return derive(first, {
        ...base,
        values: gatherBytes(pieces, byteWidthOf(first.type), v => (v as AnyFixedVector).values),
      })
  }
}

function totalLength(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + countRows(piece.ranges), 0)
}

function mapBounds(pieces: readonly Piece[], map: (vector: Vector, bound: number) => number): Piece[] {
  return pieces.map(({ vector, ranges }) => ({ vector, ranges: ranges.map(bound => map(vector, bound)) }))
}

function gatherBits(pieces: readonly Piece[], length: number, bitsOf: (vector: Vector) => Uint8Array): Uint8Array {
  const target = newBitmap(length)
  let at = 0
  for (const { vector, ranges } of pieces) {
    const source = bitsOf(vector)
    for (let r = 0; r < ranges.length; r += 2) {
      copyBits(source, ranges[r], ranges[r + 1], target, at)
      at += ranges[r + 1] - ranges[r]
    }
  }
  return target
}

function gatherBytes(pieces: readonly Piece[], width: number, bufferOf: (vector: Vector) => ArrayBufferView) {
  const target = new Uint8Array(totalLength(pieces) * width)
  let at = 0
  for (const { vector, ranges } of pieces) {
    const source = viewAs(Uint8Array, bufferOf(vector))
    for (let r = 0; r < ranges.length; r += 2) {
      target.set(source.subarray(ranges[r] * width, ranges[r + 1] * width), at)
      at += (ranges[r + 1] - ranges[r]) * width
    }
  }
  return target
}

function gatherOffsets(pieces: readonly Piece<{ offsets: Int32Array }>[], length: number): Int32Array {
  const target = new Int32Array(length + 1)
  let at = 0
  for (const { vector, ranges } of pieces) {
    const { offsets } = vector
    for (let r = 0; r < ranges.length; r += 2) {
      const shift = target[at] - offsets[ranges[r]]
      for (let row = ranges[r], end = ranges[r + 1]; row < end; row++) target[++at] = offsets[row + 1] + shift
    }
  }
  return target
}
