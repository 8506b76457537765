import type { Field } from '../common/data-type.ts'
import { type FieldPath, stepsOf } from '../common/field-path.ts'

/**
 * The smallest parts of `fields` that can be read apart and merged again with nothing read twice: leaves, except that
 * a map stays whole, since each of its parts would need the keys.
 */
export function columnUnitsOf(fields: readonly Field[]): FieldPath[] {
  const unitsOf = ({ type }: Field, path: FieldPath): FieldPath[] => {
    const steps = type.kind === 'map' ? [] : stepsOf(type)
    const isDivisible = steps.length > 0 && new Map(steps).size === steps.length
    return isDivisible ? steps.flatMap(([step, child]) => unitsOf(child, [...path, step])) : [path]
  }
  return fields.flatMap(field => unitsOf(field, [field.name]))
}
