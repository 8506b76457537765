import type { DataType } from '../common/data-type.ts'
import { VariantArray } from '../vectors/classes.ts'
import { variantCode } from '../vectors/variant-code.ts'
import type { Nulls, Vector } from '../vectors/vector.ts'
import { cutVariants } from './cut.ts'
import { variantValues } from './values.ts'

/** The only way to make variants that are not null. */
export function variantVector(type: DataType, metadata: Vector, value: Vector, nulls?: Nulls): Vector {
  variantCode.values = variantValues
  variantCode.cut = cutVariants
  return new VariantArray({ type, length: value.length, metadata, value, nulls }) as Vector
}
