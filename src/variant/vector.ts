import type { DataType, VariantType } from '../common/data-type.ts'
import { VariantArray } from '../vectors/classes.ts'
import type { ValueForm } from '../vectors/values/form.ts'
import type { Nulls, VariantVector, Vector } from '../vectors/vector.ts'
import { projectVariants } from './project.ts'
import { variantValues } from './values.ts'

/** A variant vector that can read its encoded values. */
class EncodedVariantArray extends VariantArray {
  override decode(start: number, end: number, form: ValueForm): unknown[] {
    return variantValues(this as Vector as VariantVector, start, end, form)
  }

  override project(type: VariantType): Vector {
    return projectVariants(this as Vector as VariantVector, type)
  }
}

/** Wraps two binary vectors as a variant vector. This is the only way to make variants that are not null. */
export function variantVector(type: DataType, metadata: Vector, value: Vector, nulls?: Nulls): Vector {
  return new EncodedVariantArray(type, {
    length: value.length,
    nullCount: 0,
    ...nulls,
    children: [metadata, value],
  }) as Vector
}
