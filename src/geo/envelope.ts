// Tests WKB geometries against a box. A collection's parts follow its header, so no recursion is needed.
import type { Box, Edges } from '../common/statistics.ts'
import { POLYGON, WkbReader } from './wkb.ts'

const RADIANS = Math.PI / 180
/** Degrees by which a writer's spherical bounds may fall short of ours through rounding. */
const ROUNDING = 1e-7

interface Envelope {
  xmin: number
  xmax: number
  ymin: number
  ymax: number
  /** On the sphere: whether some vertex or edge lies within the box's longitudes. */
  longitudeMet: boolean
}

/** Whether a geometry's envelope meets the box. An empty geometry meets nothing; vertices with a NaN are ignored. */
export function envelopeMeets(view: DataView, start: number, end: number, box: Box, edges: Edges): boolean {
  const envelope: Envelope = { xmin: Infinity, xmax: -Infinity, ymin: Infinity, ymax: -Infinity, longitudeMet: false }
  const spherical = edges === 'spherical'
  const reader = new WkbReader(view, start, end)
  for (let pending = 1; pending > 0; pending--) {
    const type = reader.header()
    if (type > POLYGON) {
      pending += reader.count()
      continue
    }
    // A pole is inside when an odd number of rings go round it.
    let poles = 0
    for (let chains = type === POLYGON ? reader.count() : 1; chains > 0; chains--) {
      const first = reader.vertices(type)
      addVertices(envelope, reader, first)
      if (spherical) poles ^= addArcs(envelope, reader, first, box)
    }
    if (type === POLYGON && poles & 1) envelope.ymax = 90
    if (type === POLYGON && poles & 2) envelope.ymin = -90
  }

  const { xmin, xmax, ymin, ymax } = envelope
  if (ymin > box[3] || ymax < box[1]) return false
  return spherical ? envelope.longitudeMet || ymax >= 90 || ymin <= -90 : spansMeet(xmin, xmax, box[0], box[2])
}

/** Tests a bounding box from statistics. Returns false only if no geometry within `extent` can meet the box. */
export function mayMeet(extent: Box, box: Box, edges: Edges): boolean {
  const [xmin, ymin, xmax, ymax] = extent
  if (edges === 'planar') return ymin <= box[3] && ymax >= box[1] && spansMeet(xmin, xmax, box[0], box[2])
  // Writers differ on which pole a ring round the globe encloses.
  if (ymax >= 90 - ROUNDING || ymin <= ROUNDING - 90) return true
  if (ymin - ROUNDING > box[3] || ymax + ROUNDING < box[1]) return false
  return (xmin > xmax && xmin - xmax < 4 * ROUNDING) || longitudesMeet(xmin - ROUNDING, xmax + ROUNDING, box)
}

/** Whether two intervals overlap. One whose start is above its end wraps around. */
function spansMeet(from: number, to: number, otherFrom: number, otherTo: number): boolean {
  const wraps = from > to
  const otherWraps = otherFrom > otherTo
  if (wraps && otherWraps) return true
  return wraps || otherWraps ? from <= otherTo || otherFrom <= to : from <= otherTo && otherFrom <= to
}

function normalLongitude(x: number): number {
  return Math.abs(x) <= 180 ? x : x - 360 * Math.round(x / 360)
}

/** Whether the longitudes from `west` eastward to `east` meet the box's. 180 and -180 are one meridian. */
function longitudesMeet(west: number, east: number, box: Box): boolean {
  if (east - west >= 360 || box[2] - box[0] >= 360) return true
  const from = normalLongitude(west)
  const to = normalLongitude(east)
  const boxFrom = normalLongitude(box[0])
  const boxTo = normalLongitude(box[2])
  return spansMeet(from, to, boxFrom, boxTo) || (to === 180 && boxFrom === -180) || (from === -180 && boxTo === 180)
}

function addVertices(envelope: Envelope, reader: WkbReader, first: number): void {
  for (let vertex = first; vertex < reader.at; vertex += reader.stride) {
    const x = reader.coordinate(vertex, 0)
    const y = reader.coordinate(vertex, 1)
    if (Number.isNaN(x) || Number.isNaN(y)) continue
    if (x < envelope.xmin) envelope.xmin = x
    if (x > envelope.xmax) envelope.xmax = x
    if (y < envelope.ymin) envelope.ymin = y
    if (y > envelope.ymax) envelope.ymax = y
  }
}

/** Adds the arcs between vertices. If they circle a pole, returns the smaller side's: 1 for north, 2 for south. */
function addArcs(envelope: Envelope, reader: WkbReader, first: number, box: Box): number {
  let lastX = Number.NaN
  let lastY = Number.NaN
  let winding = 0
  let northness = 0
  for (let vertex = first; vertex < reader.at; vertex += reader.stride) {
    const x = normalLongitude(reader.coordinate(vertex, 0))
    const y = reader.coordinate(vertex, 1)
    if (Number.isNaN(x) || Number.isNaN(y)) continue
    if (Number.isNaN(lastX)) envelope.longitudeMet ||= longitudesMeet(x, x, box)
    else {
      const turn = normalLongitude(x - lastX)
      envelope.longitudeMet ||= turn > 0 ? longitudesMeet(lastX, x, box) : longitudesMeet(x, turn < 0 ? lastX : x, box)
      addArcExtreme(envelope, lastY * RADIANS, y * RADIANS, turn * RADIANS)
      winding += turn
      northness += turn * (Math.sin(lastY * RADIANS) + Math.sin(y * RADIANS))
    }
    lastX = x
    lastY = y
  }
  return Math.abs(winding) < 180 ? 0 : northness * winding >= 0 ? 1 : 2
}

/** Adds the great circle's extreme latitude, if the arc starts toward a pole and ends heading away from it. */
function addArcExtreme(envelope: Envelope, from: number, to: number, turn: number): void {
  const northAtStart = Math.cos(from) * Math.sin(to) - Math.sin(from) * Math.cos(to) * Math.cos(turn)
  const northAtEnd = Math.sin(to) * Math.cos(from) * Math.cos(turn) - Math.cos(to) * Math.sin(from)
  if (turn === 0 || northAtStart * northAtEnd >= 0) return
  // Clairaut: cos(latitude) × sin(bearing) is the same all along a great circle.
  const bearing = Math.atan2(Math.abs(Math.sin(turn)) * Math.cos(to), northAtStart)
  const extreme = Math.acos(Math.cos(from) * Math.sin(bearing)) / RADIANS
  if (northAtStart > 0) envelope.ymax = Math.max(envelope.ymax, extreme)
  else envelope.ymin = Math.min(envelope.ymin, -extreme)
}
