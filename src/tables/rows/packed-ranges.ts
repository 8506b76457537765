// Row ranges in a form that is small enough to keep for every file of a large table. The loops here touch only arrays:
// V8 discards the compiled code of one that touches a class's instances whenever the last of those is collected.
import { appendRange, type RowRanges } from '../../common/row-ranges.ts'

/** Each bound as a varint of its distance from the one before. Most ranges take two or three bytes. */
export type PackedRanges = Uint8Array

export const NO_RANGES: PackedRanges = /* @__PURE__ */ new Uint8Array(0)

export function packRanges(ranges: RowRanges): PackedRanges {
  // A distance takes one byte, and at most one more for each 128 in it. Seven more hold any row's number.
  const longDistances = Math.min(7 * ranges.length, Math.floor((ranges.at(-1) ?? 0) / 128))
  const bytes = new Uint8Array(ranges.length + longDistances)
  let length = 0
  for (let i = 0; i < ranges.length; i++) {
    let rest = i === 0 ? ranges[0] : ranges[i] - ranges[i - 1]
    for (; rest > 127; rest = Math.floor(rest / 128)) bytes[length++] = rest | 128
    bytes[length++] = rest
  }
  return bytes.slice(0, length)
}

export function unpackRanges(packed: PackedRanges): RowRanges {
  const ranges: number[] = []
  for (let at = 0, bound = 0, weight = 1; at < packed.length; at++) {
    bound += (packed[at] & 127) * weight
    if (packed[at] > 127) weight *= 128
    else {
      ranges.push(bound)
      weight = 1
    }
  }
  return ranges
}

/** Packs rows that may repeat. It sorts them if they are not in order. */
export function packRows(rows: number[]): PackedRanges {
  const ranges: number[] = []
  for (let i = 0; i < rows.length; i++) {
    if (i > 0 && rows[i] < rows[i - 1]) return packRows(rows.sort((a, b) => a - b))
    appendRange(ranges, rows[i], rows[i] + 1)
  }
  return packRanges(ranges)
}

/** The rows that are in any of the parts. */
export function uniteRanges(parts: readonly PackedRanges[]): PackedRanges {
  if (parts.length < 2) return parts[0] ?? NO_RANGES
  const half = parts.length >>> 1
  const a = unpackRanges(uniteRanges(parts.slice(0, half)))
  const b = unpackRanges(uniteRanges(parts.slice(half)))
  const united: number[] = []
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (j === b.length || (i < a.length && a[i] <= b[j])) appendRange(united, a[i++], a[i++])
    else appendRange(united, b[j++], b[j++])
  }
  return packRanges(united)
}
