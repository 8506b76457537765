import { fstatSync } from 'node:fs'
import { corrupt, locate, ParquetError } from '../../common/errors.ts'
import { checkLimit, type Limits } from '../../common/limits.ts'
import { pace } from '../../common/next-task.ts'
import type { CacheNode } from '../nodes.ts'
import { Segment, type Store } from '../store.ts'
import { StoredTable } from '../stored-table.ts'
import { FrameReader } from './bytes.ts'
import { FORMAT_VERSION, FrameFile, MAGIC_BYTES, StoredDictionary, StoredSection, TABLE_MAGIC } from './file.node.ts'
import { HeldFile } from './held-file.node.ts'
import { INDICES } from './section.ts'
import { decodeStatisticsBlock } from './statistics-block.ts'
import { decodeTableBlock } from './table-block.ts'

/** Walks through a file, and refuses any step that would leave it before anything is allocated for that step. */
class FrameCursor {
  offset = 0

  constructor(
    readonly file: FrameFile,
    readonly size: number,
    readonly limits: Limits,
  ) {}

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    if (length > this.size - this.offset) {
      throw new ParquetError('TRUNCATED', `The cache file ends at byte ${this.size}, before the table does`)
    }
    this.offset += length
    return this.offset - length
  }

  read(length: number): FrameReader {
    return new FrameReader(this.file.read(this.skip(length), length))
  }

  block(): Uint8Array {
    const head = this.read(12)
    const length = head.u64()
    const start = this.skip(length)
    checkLimit(this.limits, 'footerBytes', length, 'The size of a block of the cache file')
    return this.file.readChecked(start, length, head.u32())
  }
}

/** Reads the schema and the statistics. Payloads stay on disk until a scan asks for them. */
export async function loadTable(path: string, store: Store, limits: Limits): Promise<StoredTable> {
  let held: HeldFile | undefined
  let cursor: FrameCursor | undefined
  try {
    const opened = new HeldFile(path)
    held = opened
    cursor = new FrameCursor(new FrameFile(path, () => opened.descriptor), fstatSync(opened.descriptor).size, limits)
    return await readTable(cursor, store, opened)
  } catch (error) {
    held?.close()
    throw locate(error, cursor ? { file: path, offset: cursor.offset } : { file: path }, cursor ? 'CORRUPT' : 'IO')
  }
}

function checkPreamble(cursor: FrameCursor): void {
  const start = String.fromCharCode(...cursor.file.read(0, Math.min(cursor.size, MAGIC_BYTES)))
  if (!TABLE_MAGIC.startsWith(start)) {
    const hint = start.startsWith('PAR') ? '; it looks like Parquet, which goes through open() and import()' : ''
    throw corrupt(`This is not a file that CachedTable.save() wrote${hint}`)
  }
  cursor.skip(MAGIC_BYTES)
  const version = cursor.read(4).u32()
  if (version !== FORMAT_VERSION) {
    const reason = `The cache file has format version ${version}, and this release reads version ${FORMAT_VERSION}`
    throw new ParquetError('UNSUPPORTED', reason)
  }
}

async function readTable(cursor: FrameCursor, store: Store, held: HeldFile): Promise<StoredTable> {
  const { file, limits } = cursor
  checkPreamble(cursor)
  const { tree, batchCount, ordering } = decodeTableBlock(cursor.block(), limits)
  const table = new StoredTable({ tree, store, limits, name: file.name, file: held })
  table.ordering = ordering
  const dictionaries = new Map<CacheNode, StoredDictionary>()
  let values = 0
  for (let i = 0; i < batchCount; i++) {
    await pace()
    const { numRows, directory, statistics } = decodeStatisticsBlock(tree, cursor.block(), limits)
    values += directory.reduce((sum, entry) => sum + entry.slots, 0) || numRows
    checkLimit(limits, 'fileValues', values, 'The number of values in the file')
    const length = cursor.read(8).u64()
    const start = cursor.skip(length)
    let offset = start
    const segments = tree.nodes.map(node => {
      const entry = directory[node.index]
      const childSlots = node.children.length > 0 ? directory[node.children[0].index].slots : 0
      const own = new StoredSection(file, offset, node, entry, childSlots)
      offset += own.bytes
      if (entry.dictionary) {
        const section = new StoredSection(file, offset, node, entry.dictionary)
        dictionaries.set(node, new StoredDictionary(section))
        offset += section.bytes
        table.byteLength += section.bytes
      }
      if (entry.form === INDICES) own.dictionary = dictionaries.get(node)
      if (entry.form === INDICES && !own.dictionary)
        throw corrupt('Indices come before any dictionary', { path: node.path })
      const segment = new Segment(node, entry.slots, own.bytes, table)
      segment.copy = own
      return segment
    })
    if (offset - start !== length) throw corrupt("A payload's length is not that of its sections")
    table.add(numRows, segments, statistics)
  }
  if (cursor.offset < cursor.size) throw corrupt('The cache file goes on after its last batch')
  return table
}
