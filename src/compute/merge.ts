import type { DataType } from '../common/data-type.ts'
import { corrupt } from '../common/errors.ts'
import { stepsOf } from '../common/field-path.ts'
import { coversVariant } from '../common/variant-paths.ts'
import { childrenOf, derive } from '../vectors/parts.ts'
import { trimLevel } from '../vectors/trim.ts'
import type { ListVector, MapVector, Vector } from '../vectors/vector.ts'
import { childFinder, conform, conformField } from './conform.ts'
import { structLayoutOf, withStructLayout } from './layout.ts'

/**
 * Joins two vectors of the same rows, each with some of the leaves of `type`, into one with them all. A leaf that both
 * have comes from `a`, as does the struct layout. No leaf is copied unless the two differ in that layout.
 */
export function mergeVectors(type: DataType, a: Vector, b: Vector, path: readonly string[] = []): Vector {
  if (a.length !== b.length) throw shapeMismatch(path)
  if (a.type === type) return a
  if (type.kind === 'struct' && a.kind === 'struct' && b.kind === 'struct') {
    if (!sameNulls(a, b)) throw shapeMismatch(path)
    const inA = childFinder(a)
    const inB = childFinder(withStructLayout(b, structLayoutOf(a)))
    const children = type.fields.map((field, i) => {
      const left = inA(field.name, i)
      const right = inB(field.name, i)
      if (left && right) return mergeVectors(field.type, left, right, [...path, field.name])
      return conformField(a, left ?? right, field, path)
    })
    return derive(a, { type, children })
  }
  if ((a.kind === 'list' || a.kind === 'map') && b.kind === a.kind && type.kind === a.kind) {
    const [left, right] = withEqualOffsets(a, b, path)
    const merge = (child: DataType, i: number) => mergeVectors(child, childrenOf(left)[i], childrenOf(right)[i], path)
    return derive(left, { type, children: stepsOf(type).map(([, field], i) => merge(field.type, i)) })
  }
  // Variants are not merged: one of the two must have every path of `type`.
  if (type.kind === 'variant' && a.type.kind === 'variant' && !coversVariant(a.type, type))
    return conform(b, type, path)
  return conform(a.kind === 'null' ? b : a, type, path)
}

/** The error for vectors of different shapes. Each shape comes from another leaf's levels, so the file is damaged. */
function shapeMismatch(path: readonly string[]): Error {
  return corrupt('The leaves of a nested column disagree about its shape', path.length > 0 ? { path } : {})
}

function sameNulls(a: Vector, b: Vector): boolean {
  if (a.nullCount !== b.nullCount) return false
  if (!a.validity || !b.validity) return true
  const whole = a.length >>> 3
  for (let i = 0; i < whole; i++) if (a.validity[i] !== b.validity[i]) return false
  return (a.length & 7) === 0 || ((a.validity[whole] ^ b.validity[whole]) & ((1 << (a.length & 7)) - 1)) === 0
}

function withEqualOffsets<V extends ListVector | MapVector>(a: V, b: V, path: readonly string[]): [V, V] {
  const left = trimLevel(a)
  const right = trimLevel(b)
  if (left.offsets === right.offsets) return [left, right]
  for (let i = 0; i < left.offsets.length; i++) if (left.offsets[i] !== right.offsets[i]) throw shapeMismatch(path)
  return [left, right]
}
