import type { DataType, Field } from './data-type.ts'

/**
 * The exact way from a schema to one of its nodes: a field's name through a struct, ITEM through a list, KEY or VALUE
 * through a map. Into a variant a path goes on by object keys.
 * The type decides how a step is read, so no field name can be mistaken for one of the three.
 * Writers name list and map parts as they please; a FieldPath is the same for all of them.
 */
export type FieldPath = readonly string[]

export const ITEM = 'item'
export const KEY = 'key'
export const VALUE = 'value'

/** A type's children, each with the step that leads to it. */
export function stepsOf(type: DataType): (readonly [step: string, field: Field])[] {
  if (type.kind === 'struct') return type.fields.map(field => [field.name, field])
  if (type.kind === 'list') return [[ITEM, type.item]]
  if (type.kind !== 'map') return []
  return [
    [KEY, type.key],
    [VALUE, type.value],
  ]
}

export interface Leaf {
  readonly path: FieldPath
  readonly field: Field
}

/** The nodes without children, in schema order. */
export function leavesOf(fields: readonly Field[]): Leaf[] {
  const leaves: Leaf[] = []
  const visit = (field: Field, path: FieldPath): void => {
    const steps = stepsOf(field.type)
    if (steps.length === 0) leaves.push({ path, field })
    for (const [step, child] of steps) visit(child, [...path, step])
  }
  for (const field of fields) visit(field, [field.name])
  return leaves
}

/** A Map key that is equal for equal paths only. */
export function pathKey(path: FieldPath): string {
  return JSON.stringify(path)
}
