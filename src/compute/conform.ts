import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { stepsOf } from '../common/field-path.ts'
import { coversVariant } from '../common/variant-paths.ts'
import type { VariantArray } from '../vectors/classes.ts'
import { emptyOrNullVector, type StructLayout } from '../vectors/create.ts'
import { childrenOf, derive } from '../vectors/parts.ts'
import { childSlotOf } from '../vectors/slice.ts'
import { trimLevel } from '../vectors/trim.ts'
import type { AnyFixedVector, StructVector, Vector } from '../vectors/vector.ts'
import { cast, needsCast } from './cast.ts'
import { canConvert, schemaMismatch } from './compatibility.ts'
import { expand, structLayoutOf } from './layout.ts'

/**
 * Converts a vector to `type`, copying only what changes. Struct fields are matched by name at any depth and missing
 * ones are null; numbers and decimals widen; times change their unit and zone flag; variants keep only
 * the paths of `type`. `path` is for errors.
 */
export function conform(
  vector: Vector,
  type: DataType,
  path: readonly string[] = [],
  layout: StructLayout = 'aligned',
): Vector {
  if (vector.type === type) return vector
  if (!canConvert(vector.type, type)) {
    throw schemaMismatch(`Values of type ${describeType(vector.type)} cannot be read as ${describeType(type)}`, path)
  }
  if (vector.type.kind === 'null' && type.kind !== 'null') return emptyOrNullVector(type, vector.length, layout)
  if (vector.kind === 'struct' && type.kind === 'struct') {
    const childOf = childFinder(vector)
    const children = type.fields.map((field, i) => conformField(vector, childOf(field.name, i), field, path))
    return derive(vector, { type, children })
  }
  if (vector.kind === 'list' || vector.kind === 'map') {
    const level = trimLevel(vector)
    const children = stepsOf(type).map(([, field], i) => conform(childrenOf(level)[i], field.type, path, layout))
    return derive(level, { type, children })
  }
  if (vector.kind === 'variant' && type.kind === 'variant' && !coversVariant(type, vector.type)) {
    return (vector as Vector as VariantArray).project(type)
  }
  const isNested = type.kind === 'struct' || type.kind === 'list' || type.kind === 'map'
  if (!isNested && !needsCast(vector.type, type)) return derive(vector, { type })
  // The dictionary is expanded before the cast, so that an entry which no row uses cannot make it fail.
  if (vector.kind === 'dictionary') return conform(expand(vector), type, path, layout)
  return cast(vector as AnyFixedVector, type, path)
}

/** Looks up a struct's children by name. The likely position is tried first, which also tells equal names apart. */
export function childFinder({ type, children }: StructVector): (name: string, likely: number) => Vector | undefined {
  const { fields } = type
  let byName: Map<string, Vector> | undefined
  return (name, likely) => {
    if (fields[likely]?.name === name) return children[likely]
    byName ??= new Map(fields.map((field, i) => [field.name, children[i]] as const).reverse())
    return byName.get(name)
  }
}

/** Converts a child of `struct` to the type of `field`. A missing child becomes nulls. */
export function conformField(struct: StructVector, child: Vector | undefined, field: Field, path: readonly string[]) {
  const layout = structLayoutOf(struct)
  if (child) return conform(child, field.type, [...path, field.name], layout)
  return emptyOrNullVector(field.type, childSlotOf(struct, struct.length), layout)
}
