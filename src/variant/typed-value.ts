// Writes the values of a shredded primitive column as variant primitives.
import { byteWidthOf, describeType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import { getBit } from '../vectors/bitmap.ts'
import { viewAs } from '../vectors/typed-arrays.ts'
import { type AnyFixedVector, isBytesVector, type Vector } from '../vectors/vector.ts'
import { PRIMITIVES, SHORT_STRING } from './binary.ts'
import type { VariantWriter } from './writer.ts'

const TRUE = 1
const FALSE = 2
const MAX_SHORT_STRING = 63

/** Writes the value in one slot, which is not null. */
type TypedWriter = (writer: VariantWriter, slot: number) => void

export function typedWriter(vector: Vector): TypedWriter {
  if (vector.kind === 'dictionary') {
    const writeEntry = typedWriter(vector.dictionary)
    return (writer, slot) => writeEntry(writer, vector.indices[slot])
  }
  const { type } = vector
  const id = PRIMITIVES.findIndex(([candidate]) =>
    type.kind === 'decimal' && candidate.kind === 'decimal'
      ? type.precision <= candidate.precision
      : describeType(candidate) === describeType(type),
  )
  if (id < 0) throw corrupt(`A variant is shredded as ${describeType(type)}, which is no variant type`)

  if (vector.kind === 'null') return writer => writer.null()
  if (vector.kind === 'boolean')
    return (writer, slot) => writer.unsigned((getBit(vector.values, slot) ? TRUE : FALSE) << 2, 1)
  if (isBytesVector(vector)) {
    const { offsets, data } = vector
    return (writer, slot) => {
      const length = offsets[slot + 1] - offsets[slot]
      if (type.kind === 'string' && length <= MAX_SHORT_STRING) writer.unsigned((length << 2) | SHORT_STRING, 1)
      else {
        writer.unsigned(id << 2, 1)
        writer.unsigned(length, 4)
      }
      writer.copy(data, offsets[slot], offsets[slot + 1])
    }
  }

  // Vectors and variants agree on byte order, for decimals and UUIDs too.
  const bytes = viewAs(Uint8Array, (vector as AnyFixedVector).values)
  const width = byteWidthOf(type)
  if (type.kind !== 'decimal') {
    return (writer, slot) => {
      writer.unsigned(id << 2, 1)
      writer.copy(bytes, slot * width, (slot + 1) * width)
    }
  }
  const kept = PRIMITIVES[id][1] - 1
  return (writer, slot) => {
    const start = slot * width
    const sign = bytes[start + kept - 1] & 0x80 ? 0xff : 0
    for (let at = start + kept; at < start + width; at++) {
      if (bytes[at] !== sign) throw corrupt(`A shredded decimal has more than its ${type.precision} digits`)
    }
    writer.unsigned((id << 2) | (type.scale << 8), 2)
    writer.copy(bytes, start, start + kept)
  }
}
