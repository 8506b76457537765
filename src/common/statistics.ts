import type { DataType } from './data-type.ts'
import type { FieldPath } from './field-path.ts'

/**
 * A value in the form that orders it. Integers of up to 32 bits, dates, millisecond times and floats are numbers;
 * 64-bit integers, other times, timestamps and unscaled decimals are bigints; booleans are the numbers 0 and 1;
 * strings, binary and UUIDs are bytes, in unsigned order.
 */
export type Scalar = number | bigint | Uint8Array

/**
 * What is known of one leaf over some rows: a row group, a page, a partition folder or a cached batch.
 * Every member can be trusted; what cannot is left out, and absent means unknown.
 */
export interface LeafStatistics {
  /** No value other than null and NaN lies outside the bounds. They are never NaN, and need not occur. */
  readonly min?: Scalar
  readonly max?: Scalar
  /** Both bounds occur among the values. */
  readonly exact?: boolean
  /** Slots, null ones included. Outside lists and maps that is the number of rows. */
  readonly valueCount?: number
  /** Slots without a value, whether the leaf or a struct above it is null. */
  readonly nullCount?: number
  readonly nanCount?: number
  /** For a path into a variant, which has no type of its own: the type of every value there. */
  readonly type?: DataType
  /** For geometries: no value's envelope, with its edges drawn this way, reaches outside the box. */
  readonly extent?: { readonly box: Box; readonly edges: Edges }
}

/** A bounding box. One with xmin > xmax crosses the antimeridian, and holds each x of at least xmin or at most xmax. */
export type Box = readonly [xmin: number, ymin: number, xmax: number, ymax: number]

/** How two vertices are joined: by a straight line in the plane, or by the shorter arc of a great circle. */
export type Edges = 'planar' | 'spherical'

export type StatisticsLookup = (path: FieldPath) => LeafStatistics | undefined

/** How many of the rows pass a filter. 'some' is also the answer when in doubt. */
export type Verdict = 'none' | 'some' | 'all'

/** Orders two scalars of the same form. -0 equals 0; neither may be NaN. */
export function compareScalars(a: Scalar, b: Scalar): number {
  if (typeof a === 'object') return compareBytes(a, b as Uint8Array)
  return a < (b as number) ? -1 : a > (b as number) ? 1 : 0
}

export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const shared = Math.min(a.length, b.length)
  for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return a[i] - b[i]
  return a.length - b.length
}
