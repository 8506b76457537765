import { type DataType, describeType, type StructType, type VariantType } from '../common/data-type.ts'
import { badQuery, ParquetError } from '../common/errors.ts'
import { getBit } from './bitmap.ts'
import { matrixOf } from './matrix.ts'
import { indexOfField, labelled, labelOf } from './names.ts'
import { derive, type Parts } from './parts.ts'
import { checkIndex, INSPECT, type Inspect, inspectValues } from './sequence.ts'
import { sliceVector } from './slice.ts'
import { spread } from './spread.ts'
import { trim } from './trim.ts'
import { arrayClassOf, valuesByteLength, viewAs } from './typed-arrays.ts'
import { type VariantDecoder, valuesOf } from './values/convert.ts'
import type { ValueForm } from './values/form.ts'
import type { Matrix, ValueOptions, Vector } from './vector.ts'

const ITERATION_STEP = 1024

/** Resolves a bound of a slice as Array.prototype.slice does. */
function clampBound(bound: number, length: number): number {
  if (typeof bound !== 'number') throw badQuery(`The bounds of a slice must be numbers, not ${typeof bound}`)
  const whole = Math.trunc(bound) || 0
  return whole < 0 ? Math.max(0, length + whole) : Math.min(whole, length)
}

const childAt = ({ children }: Parts, index: number): Vector => (children as readonly Vector[])[index]

/** The members of every vector, and the whole of a vector of the null type. */
export class BaseArray {
  readonly kind: Vector['kind']
  readonly type: DataType
  readonly length: number
  readonly nullCount: number
  declare readonly validity?: Uint8Array

  constructor(type: DataType, { length, nullCount, validity }: Parts, kind: Vector['kind'] = type.kind) {
    this.kind = kind
    this.type = type
    this.length = length
    this.nullCount = nullCount
    if (nullCount) this.validity = validity
  }

  isNull(index: number): boolean {
    checkIndex(index, this.length)
    return this.validity !== undefined && getBit(this.validity, index) === 0
  }

  get(index: number, options?: ValueOptions): unknown {
    checkIndex(index, this.length)
    return valuesOf(this as Vector, index, index + 1, options)[0]
  }

  toArray(options?: ValueOptions): unknown[] {
    return valuesOf(this as Vector, 0, this.length, options)
  }

  *[Symbol.iterator](): Iterator<unknown> {
    for (let start = 0; start < this.length; start += ITERATION_STEP) {
      yield* valuesOf(this as Vector, start, Math.min(start + ITERATION_STEP, this.length))
    }
  }

  slice(start = 0, end = this.length): this {
    const from = clampBound(start, this.length)
    const to = Math.max(from, clampBound(end, this.length))
    return labelled(sliceVector(this as Vector, from, to), labelOf(this)) as this
  }

  as<K extends Vector['kind']>(kind: K): Extract<Vector, { kind: K }> {
    if (kind === this.kind) return this as Vector as Extract<Vector, { kind: K }>
    let reason = `Expected a vector of kind ${String(kind)}, but this one is of kind ${this.kind}`
    if (describeType(this.type) !== this.kind) reason += `, holding ${describeType(this.type)}`
    if (kind === this.type.kind) reason += `; scan with dictionaries: 'expand' to get ${kind} vectors only`
    throw new ParquetError('BAD_QUERY', reason, { path: labelOf(this).path })
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return inspectValues(this.kind === 'dictionary' ? 'DictionaryVector' : 'Vector', this, options, inspect)
  }
}

export class FixedArray extends BaseArray {
  readonly values: ArrayBufferView

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    const values = parts.values as ArrayBufferView
    this.values = viewAs(arrayClassOf(type), values, Math.min(values.byteLength, valuesByteLength(type, parts.length)))
  }
}

export class BytesArray extends BaseArray {
  readonly offsets: Int32Array
  readonly data: Uint8Array

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    this.offsets = parts.offsets as Int32Array
    this.data = parts.values as Uint8Array
  }

  bytes(row: number): Uint8Array | null {
    return this.isNull(row) ? null : this.data.subarray(this.offsets[row], this.offsets[row + 1])
  }
}

export class DictionaryArray extends BaseArray {
  readonly indices: Int32Array
  readonly dictionary: Vector

  constructor(type: DataType, parts: Parts) {
    super(type, parts, 'dictionary')
    this.indices = parts.values as Int32Array
    this.dictionary = parts.dictionary as Vector
  }
}

export class ListArray extends BaseArray {
  readonly offsets: Int32Array
  readonly child: Vector

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    this.offsets = parts.offsets as Int32Array
    this.child = childAt(parts, 0)
  }

  items(row?: number): Vector {
    if (row !== undefined) checkIndex(row, this.length)
    const items = trim(sliceVector(this.child, this.offsets[row ?? 0], this.offsets[(row ?? this.length - 1) + 1]))
    return labelled(items, labelOf(this))
  }

  toMatrix(): Matrix {
    return matrixOf(this.type, [this as Vector], labelOf(this).path)
  }
}

export class MapArray extends BaseArray {
  readonly offsets: Int32Array
  readonly keys: Vector
  readonly values: Vector

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    this.offsets = parts.offsets as Int32Array
    this.keys = childAt(parts, 0)
    this.values = childAt(parts, 1)
  }
}

export class StructArray extends BaseArray {
  readonly children: readonly Vector[]
  declare readonly structOffsets?: Int32Array
  /** The children of a compact struct that `field` has aligned with its rows so far. */
  #aligned?: Vector[]

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    this.children = parts.children as readonly Vector[]
    if (parts.offsets) this.structOffsets = parts.offsets
  }

  field(name: string): Vector {
    const index = indexOfField((this.type as StructType).fields, name, 'field')
    const { path = [], defaults } = labelOf(this)
    const label = { path: [...path, name], defaults }
    if (!this.structOffsets || !this.validity) return labelled(this.children[index], label)
    this.#aligned ??= []
    this.#aligned[index] ??= spread(this.children[index], this.validity, this.length)
    return labelled(this.#aligned[index], label)
  }
}

/**
 * A variant vector whose rows are all null, which needs none of the code in src/variant. Every other variant vector is
 * of the subclass there, which overrides both methods, so a vector always brings the code that can read it.
 */
export class VariantArray extends BaseArray implements VariantDecoder {
  readonly metadata: Vector
  readonly value: Vector

  constructor(type: DataType, parts: Parts) {
    super(type, parts)
    this.metadata = childAt(parts, 0)
    this.value = childAt(parts, 1)
  }

  decode(start: number, end: number, _form: ValueForm): unknown[] {
    return new Array(end - start).fill(null)
  }

  /** The same rows with only the paths of `type`. */
  project(type: VariantType): Vector {
    return derive(this as Vector, { type })
  }
}
