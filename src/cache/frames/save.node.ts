import { type FileHandle, open, rm, stat } from 'node:fs/promises'
import { ParquetError } from '../../common/errors.ts'
import { checkLimit, DEFAULT_LIMITS } from '../../common/limits.ts'
import { crc32 } from '../../format/checksum.ts'
import { RunScope } from '../../scan/run-scope.ts'
import type { Vector } from '../../vectors/vector.ts'
import { haveSameBytes } from '../dictionaries.ts'
import { dataOf, type NodeData, viewsOf } from '../node-data.ts'
import type { CacheNode } from '../nodes.ts'
import type { StoredTable } from '../stored-table.ts'
import { FrameWriter } from './bytes.ts'
import { MAX_TRANSFER, preamble, TABLE_MAGIC } from './file.node.ts'
import { replaceFile, temporaryBeside } from './held-file.node.ts'
import { entryOf, type SectionEntry } from './section.ts'
import { type DirectoryEntry, encodeStatisticsBlock } from './statistics-block.ts'
import { encodeTableBlock } from './table-block.ts'

/** Writes a temporary file beside `path` and renames it, so that `path` is always either the old file or the new. */
export async function saveTable(table: StoredTable, path: string): Promise<void> {
  const temporary = temporaryBeside(path)
  const scope = new RunScope(undefined)
  try {
    // Replacing a file must not open it to more readers, nor should decrypted data be open to any.
    const replaced = await stat(path).catch(() => undefined)
    const file = await open(temporary, 'wx', (replaced?.mode ?? 0o666) & (table.encrypted ? 0o600 : 0o666))
    try {
      for await (const parts of framesOf(table, scope)) await writeAll(file, parts)
      await file.sync()
    } finally {
      scope.end()
      await file.close()
    }
    await replaceFile(temporary, path)
  } catch (cause) {
    await rm(temporary, { force: true }).catch(() => undefined)
    if (cause instanceof ParquetError) throw cause
    throw new ParquetError('IO', `The table could not be saved: ${(cause as Error).message}`, { file: path }, { cause })
  }
}

async function* framesOf(table: StoredTable, scope: RunScope): AsyncGenerator<Uint8Array[]> {
  const { tree, batches, ordering } = table
  const description = encodeTableBlock({ tree, batchCount: batches.length, ordering }, DEFAULT_LIMITS)
  yield [preamble(TABLE_MAGIC), ...block(description)]

  const everything = tree.select(tree.schema)
  const lastDictionaries = new Map<CacheNode, Vector>()
  for (const batch of batches) {
    const dataAt = await table.fetch(batch, everything, scope)
    const payload: Uint8Array[] = []
    const add = (node: CacheNode, data: NodeData): SectionEntry => {
      const views = viewsOf(data)
      payload.push(...views)
      return entryOf(node.type, data, crc32(...views))
    }
    const directory = tree.nodes.map((node): DirectoryEntry => {
      const data = dataAt(node)
      const entry = add(node, data)
      if (!data.dictionary) return entry
      const last = lastDictionaries.get(node)
      lastDictionaries.set(node, data.dictionary)
      const isSame = last && (last === data.dictionary || haveSameBytes(dataOf(last), dataOf(data.dictionary)))
      return isSame ? entry : { ...entry, dictionary: add(node, dataOf(data.dictionary)) }
    })
    const length = new FrameWriter()
    length.u64(payload.reduce((sum, view) => sum + view.length, 0))
    const statistics = encodeStatisticsBlock(tree, { numRows: batch.numRows, directory, statistics: batch.statistics })
    yield [...block(statistics), length.finish(), ...payload]
  }
}

function block(body: Uint8Array): Uint8Array[] {
  checkLimit(DEFAULT_LIMITS, 'footerBytes', body.length, 'The size of a block of the cache file')
  const head = new FrameWriter()
  head.u64(body.length)
  head.u32(crc32(body))
  return [head.finish(), body]
}

const GATHER_BYTES = 2 ** 16

/** Writes the parts in order. Small ones are joined first, since a wide table has thousands in each batch. */
async function writeAll(file: FileHandle, parts: readonly Uint8Array[]): Promise<void> {
  let small: Uint8Array[] = []
  const write = async (bytes: Uint8Array): Promise<void> => {
    for (let done = 0; done < bytes.length; ) {
      done += (await file.write(bytes, done, Math.min(bytes.length - done, MAX_TRANSFER))).bytesWritten
    }
  }
  for (const part of parts) {
    if (part.length < GATHER_BYTES) {
      small.push(part)
      continue
    }
    await write(Buffer.concat(small))
    small = []
    await write(part)
  }
  await write(Buffer.concat(small))
}
