// What the data of a page or a chunk really holds.
import { byteWidthOf } from '../../common/data-type.ts'
import { compareScalars, type Scalar } from '../../common/statistics.ts'
import { getBit } from '../../vectors/bitmap.ts'
import { float16FromBits, unscaledAt } from '../../vectors/values/scalars.ts'
import { isBytesVector, type Vector } from '../../vectors/vector.ts'

export class MinMax {
  min: Scalar | undefined
  max: Scalar | undefined

  add(value: Scalar | undefined): void {
    if (value === undefined) return
    if (this.min === undefined || compareScalars(value, this.min) < 0) this.min = value
    if (this.max === undefined || compareScalars(value, this.max) > 0) this.max = value
  }

  /** Copies bytes, so that they do not keep their batch alive. */
  detach(): void {
    if (typeof this.min === 'object') this.min = this.min.slice()
    if (typeof this.max === 'object') this.max = this.max.slice()
  }
}

export class ValueCounts extends MinMax {
  /** Values that are not null, NaN included. */
  values = 0
  nans = 0
  /** Slots without a value, whether the leaf or a struct above it is null. */
  nulls = 0
  /** Null and empty lists above the leaf, each of which is a level entry but no slot. */
  emptyLists = 0

  merge(other: ValueCounts): void {
    this.add(other.min)
    this.add(other.max)
    this.values += other.values
    this.nans += other.nans
    this.nulls += other.nulls
    this.emptyLists += other.emptyLists
  }
}

/** Returns a reader of comparable values, for a leaf vector that is not a dictionary. */
export function scalarReader(vector: Vector): (slot: number) => Scalar {
  if (isBytesVector(vector)) return slot => vector.data.subarray(vector.offsets[slot], vector.offsets[slot + 1])
  const width = byteWidthOf(vector.type)
  switch (vector.kind) {
    case 'boolean':
      return slot => getBit(vector.values, slot)
    case 'float16':
      return slot => float16FromBits(vector.values[slot])
    case 'decimal':
      return slot => unscaledAt(vector.values, (slot * width) / 8, width / 8)
    case 'fixedBinary':
    case 'uuid':
    case 'interval':
      return slot => vector.values.subarray(slot * width, (slot + 1) * width)
    default: {
      const { values } = vector as Vector & { values: ArrayLike<number | bigint> }
      return slot => values[slot]
    }
  }
}

/** The value as a writer that compares everything as signed would order it. */
export function asSigned(value: Scalar): Scalar {
  if (typeof value === 'object') return value.map(byte => byte ^ 0x80)
  return typeof value === 'bigint' ? BigInt.asIntN(64, value) : value | 0
}
