// Reads well-known binary: ISO, and the extended form of PostGIS. Every count is checked against the bytes left.
import { corrupt, ParquetError } from '../common/errors.ts'

export const POINT = 1
export const LINE = 2
export const POLYGON = 3
export const COLLECTION = 7

// The extended form has flags for the dimensions, where ISO adds 1000 for Z, 2000 for M or 3000 for both.
const EXTENDED_Z = 0x80000000
const EXTENDED_M = 0x40000000
const EXTENDED_SRID = 0x20000000

/** A cursor over WKB. `littleEndian`, `hasZ` and `stride` describe the geometry whose header was read last. */
export class WkbReader {
  readonly #view: DataView
  at: number
  littleEndian = true
  hasZ = false
  /** Bytes in a vertex. */
  stride = 16
  readonly #end: number

  constructor(view: DataView, start: number, end: number) {
    this.#view = view
    this.at = start
    this.#end = end
  }

  /** Starts a geometry, and returns its type. */
  header(): number {
    const order = this.#view.getUint8(this.#take(1))
    if (order > 1) throw corrupt('A value is not a WKB geometry')
    this.littleEndian = order === 1
    const word = this.count()
    const code = word & ~(EXTENDED_Z | EXTENDED_M | EXTENDED_SRID)
    const type = code % 1000
    if (type < POINT || type > COLLECTION || code >= 4000) {
      throw new ParquetError('UNSUPPORTED', `WKB geometry type ${code} is not supported`)
    }
    if (word & EXTENDED_SRID) this.#take(4)
    this.hasZ = (Math.floor(code / 1000) & 1) === 1 || (word & EXTENDED_Z) !== 0
    this.stride = 16 + (this.hasZ ? 8 : 0) + (code > 2000 || word & EXTENDED_M ? 8 : 0)
    return type
  }

  count(): number {
    return this.#view.getUint32(this.#take(4), this.littleEndian)
  }

  /** Passes over the vertex of a point, or those of a line or ring. They lie from the returned position to `at`. */
  vertices(type: number): number {
    return this.#take((type === POINT ? 1 : this.count()) * this.stride)
  }

  coordinate(vertex: number, axis: number): number {
    return this.#view.getFloat64(vertex + 8 * axis, this.littleEndian)
  }

  #take(bytes: number): number {
    if (bytes > this.#end - this.at) throw corrupt('A WKB geometry is cut short')
    this.at += bytes
    return this.at - bytes
  }
}
