// Copies runs of rows from one or more vectors into a new one.
import { byteWidthOf } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { countRows } from '../common/row-ranges.ts'
import { copyBits, fullBitmap, newBitmap, rankBits } from '../vectors/bitmap.ts'
import { childrenOf, derive, partsOf, validityParts } from '../vectors/parts.ts'
import { childSlotOf } from '../vectors/slice.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import { isBytesVector, type StructVector, type Vector } from '../vectors/vector.ts'

/** Rows of a vector as `[start, end, ...]`. Unlike RowRanges, the ranges may be empty, repeat or go backwards. */
interface VectorRanges<V = Vector> {
  readonly vector: V
  readonly ranges: readonly number[]
}

const MAX_OFFSET = 2 ** 31 - 1

/** Throws LIMIT if a total of bytes or items does not fit in a 32-bit offset. */
export function checkOffset(total: number): void {
  if (total <= MAX_OFFSET) return
  throw new ParquetError('LIMIT', `One vector cannot hold ${total} bytes or items; use smaller batches`)
}

/** Copies the rows of the sources, in order. Their vectors must agree in type, struct layout and dictionaries. */
export function gather(sources: readonly VectorRanges[]): Vector {
  const first = sources[0].vector
  const length = totalLength(sources)
  const hasNulls = sources.some(source => source.vector.validity)
  const validity = hasNulls ? gatherBits(sources, length, v => v.validity ?? fullBitmap(v.length)) : undefined
  const base = validityParts(validity, length)
  if ('offsets' in first) {
    const spans = mapBounds(sources, (vector, row) => (vector as typeof first).offsets[row])
    checkOffset(totalLength(spans))
    const offsets = gatherOffsets(sources as readonly VectorRanges<typeof first>[], length)
    if (isBytesVector(first)) return derive(first, { ...base, offsets, values: gatherValues(spans, 1) })
    return derive(first, { ...base, offsets, children: gatherChildren(spans) })
  }
  switch (first.kind) {
    case 'null':
      return derive(first, base)
    case 'boolean':
      return derive(first, { ...base, values: gatherBits(sources, length, v => (v as typeof first).values) })
    case 'dictionary':
      return derive(first, { ...base, values: viewAs(Int32Array, gatherValues(sources, 4)) })
    case 'struct': {
      const children = gatherChildren(mapBounds(sources, (vector, row) => childSlotOf(vector as StructVector, row)))
      return derive(first, { ...base, children, offsets: first.structOffsets && rankBits(validity, length) })
    }
    case 'variant': {
      // The class of an all-null variant vector may be unable to decode values, so the result takes another's.
      const { vector } = sources.find(({ vector }) => vector.nullCount < vector.length) ?? sources[0]
      return derive(vector, { ...base, type: first.type, children: gatherChildren(sources) })
    }
    default:
      return derive(first, { ...base, values: gatherValues(sources, byteWidthOf(first.type)) })
  }
}

/** Gathers each child in turn. The ranges are slots of the children. */
function gatherChildren(sources: readonly VectorRanges[]): Vector[] {
  return childrenOf(sources[0].vector).map((_, i) =>
    gather(sources.map(({ vector, ranges }) => ({ vector: childrenOf(vector)[i], ranges }))),
  )
}

function totalLength(sources: readonly VectorRanges[]): number {
  return sources.reduce((total, { ranges }) => total + countRows(ranges), 0)
}

function mapBounds(sources: readonly VectorRanges[], map: (vector: Vector, bound: number) => number): VectorRanges[] {
  return sources.map(({ vector, ranges }) => ({ vector, ranges: ranges.map(bound => map(vector, bound)) }))
}

function gatherBits(
  sources: readonly VectorRanges[],
  length: number,
  bitsOf: (vector: Vector) => Uint8Array,
): Uint8Array {
  const target = newBitmap(length)
  let at = 0
  for (const { vector, ranges } of sources) {
    const source = bitsOf(vector)
    for (let r = 0; r < ranges.length; r += 2) {
      copyBits(source, ranges[r], ranges[r + 1], target, at)
      at += ranges[r + 1] - ranges[r]
    }
  }
  return target
}

function gatherValues(sources: readonly VectorRanges[], width: number): Uint8Array {
  const target = new Uint8Array(totalLength(sources) * width)
  let at = 0
  for (const { vector, ranges } of sources) {
    const source = viewAs(Uint8Array, partsOf(vector).values as ArrayBufferView)
    for (let r = 0; r < ranges.length; r += 2) {
      target.set(source.subarray(ranges[r] * width, ranges[r + 1] * width), at)
      at += (ranges[r + 1] - ranges[r]) * width
    }
  }
  return target
}

function gatherOffsets(sources: readonly VectorRanges<{ offsets: Int32Array }>[], length: number): Int32Array {
  const target = new Int32Array(length + 1)
  let at = 0
  for (const { vector, ranges } of sources) {
    const { offsets } = vector
    for (let r = 0; r < ranges.length; r += 2) {
      const shift = target[at] - offsets[ranges[r]]
      for (let row = ranges[r], end = ranges[r + 1]; row < end; row++) target[++at] = offsets[row + 1] + shift
    }
  }
  return target
}
