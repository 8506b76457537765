// What comes before each batch's payload: the directory of its sections, then its statistics.
import { byteWidthOf, type DataType } from '../../common/data-type.ts'
import { corrupt } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { compareScalars, type Scalar } from '../../common/statistics.ts'
import type { CacheNode, NodeTree } from '../nodes.ts'
import { type BatchStatistics, batchStatistics } from '../statistics/batch.ts'
import { signedInteger } from '../statistics/kernel.ts'
import { BOUND_BYTES, type Summary, scalarFormOf } from '../statistics/summary.ts'
import { FrameReader, FrameWriter } from './bytes.ts'
import { COMPACT, INDICES, PLAIN, readEntry, type SectionEntry, writeEntry } from './section.ts'

const HAS_MIN = 1
const HAS_MAX = 2
const EXACT = 4

export interface DirectoryEntry extends SectionEntry {
  /** For indices: the dictionary that this batch brings, or undefined to go on with the node's last one. */
  readonly dictionary?: SectionEntry
}

export interface StatisticsBlock {
  readonly numRows: number
  /** The batch's sections, by node index. */
  readonly directory: readonly DirectoryEntry[]
  readonly statistics: BatchStatistics | undefined
}

export function encodeStatisticsBlock(tree: NodeTree, { numRows, directory, statistics }: StatisticsBlock): Uint8Array {
  const writer = new FrameWriter()
  writer.u32(numRows)
  for (const entry of directory) {
    writeEntry(writer, entry)
    if (entry.form === INDICES) writer.u8(entry.dictionary ? 1 : 0)
    if (entry.dictionary) writeEntry(writer, entry.dictionary)
  }
  writer.u32(statistics?.zoneRows ?? 0)
  for (const { leaf, type } of tree.leaves) {
    for (const summary of statistics?.zones[leaf] ?? []) writeSummary(writer, type, summary)
  }
  return writer.finish()
}

export function decodeStatisticsBlock(tree: NodeTree, bytes: Uint8Array, limits: Limits): StatisticsBlock {
  const reader = new FrameReader(bytes)
  const numRows = reader.u32()
  if (numRows === 0 || numRows >= 2 ** 31) throw corrupt(`A stored batch claims ${numRows} rows`)
  const directory = tree.nodes.map(({ type }): DirectoryEntry => {
    const entry = readEntry(reader, type)
    checkLimit(limits, 'rowValues', Math.floor(entry.slots / numRows), 'The number of values in a row')
    if (entry.form !== INDICES || reader.u8() === 0) return entry
    const dictionary = readEntry(reader, type)
    if (dictionary.form !== PLAIN || dictionary.nullCount > 0) throw corrupt('A stored dictionary is not plain values')
    return { ...entry, dictionary }
  })
  for (const column of tree.columns) checkSlots(column, directory, numRows)

  const zoneRows = reader.u32()
  const readZones = ({ type, repeated }: CacheNode): Summary[] => {
    const zones: Summary[] = []
    for (let row = 0; row < numRows; row += zoneRows) {
      const summary = readSummary(reader, type)
      if (!repeated && summary.valueCount !== Math.min(zoneRows, numRows - row)) throw inconsistent()
      zones.push(summary)
    }
    return zones
  }
  const statistics = zoneRows > 0 ? batchStatistics(zoneRows, tree.leaves.map(readZones)) : undefined
  if (reader.remaining > 0) throw corrupt("A statistics block is longer than the file's schema allows")
  return { numRows, directory, statistics }
}

function checkSlots(node: CacheNode, directory: readonly SectionEntry[], expected: number): void {
  const { slots, nullCount, form } = directory[node.index]
  if (slots !== expected) throw corrupt(`A stored node has ${slots} slots instead of ${expected}`, { path: node.path })
  const isRepeated = node.type.kind === 'list' || node.type.kind === 'map'
  const childSlots = isRepeated ? directory[node.children[0].index].slots : form === COMPACT ? slots - nullCount : slots
  for (const child of node.children) checkSlots(child, directory, childSlots)
}

function writeSummary(writer: FrameWriter, type: DataType, summary: Summary): void {
  const { min, max } = summary
  writer.u8((min === undefined ? 0 : HAS_MIN) | (max === undefined ? 0 : HAS_MAX) | (summary.exact ? EXACT : 0))
  writer.u32(summary.valueCount)
  writer.u32(summary.nullCount)
  writer.u32(summary.nanCount)
  for (const bound of [min, max]) {
    if (typeof bound === 'number') writer.f64(bound)
    else if (typeof bound === 'bigint') writer.integer(bound, byteWidthOf(type))
    else if (bound) {
      writer.u32(bound.length)
      writer.bytes(bound)
    }
  }
}

function readSummary(reader: FrameReader, type: DataType): Summary {
  const flags = reader.u8()
  const valueCount = reader.u32()
  const nullCount = reader.u32()
  const nanCount = reader.u32()
  const hasBounds = scalarFormOf(type) !== undefined && nullCount + nanCount < valueCount
  const flagsFit = hasBounds ? [HAS_MIN, HAS_MIN | HAS_MAX, HAS_MIN | HAS_MAX | EXACT].includes(flags) : flags === 0
  if (!flagsFit || nullCount + nanCount > valueCount) throw inconsistent()
  const min = flags & HAS_MIN ? readBound(reader, type) : undefined
  const max = flags & HAS_MAX ? readBound(reader, type) : undefined
  if (min !== undefined && max !== undefined && compareScalars(min, max) > 0) throw inconsistent()
  return { min, max, exact: (flags & EXACT) !== 0, valueCount, nullCount, nanCount }
}

function readBound(reader: FrameReader, type: DataType): Scalar {
  const form = scalarFormOf(type)
  if (form === 'bigint') {
    const value = signedInteger(reader.bytes(byteWidthOf(type)))
    return type.kind === 'uint64' ? BigInt.asUintN(64, value) : value
  }
  if (form === 'number') {
    const value = reader.f64()
    if (type.kind.startsWith('float') ? Number.isNaN(value) : !Number.isInteger(value)) throw inconsistent()
    return value
  }
  const length = reader.u32()
  if (length > BOUND_BYTES) throw inconsistent()
  return reader.bytes(length).slice()
}

function inconsistent(): Error {
  return corrupt('Stored statistics contradict themselves')
}
