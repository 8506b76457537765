import { mkdirSync, openSync, rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { ParquetError } from '../../common/errors.ts'
import { crc32 } from '../../format/checksum.ts'
import { closeDescriptorOf, descriptorOf } from '../../io/local/descriptors.node.ts'
import type { Vector } from '../../vectors/vector.ts'
import { dataOf, type NodeData, viewsOf } from '../node-data.ts'
import type { CacheNode } from '../nodes.ts'
import type { DiskCopy, Spill } from '../store.ts'
import { FrameFile, preamble, SPILL_MAGIC, StoredDictionary, StoredSection } from './file.node.ts'
import { entryOf } from './section.ts'

/** The spill files to remove when the process exits, since they are of no use to another. */
const leftovers = /* @__PURE__ */ new Set<string>()

function removeLeftovers(): void {
  for (const path of leftovers) remove(path)
}

/**
 * Removes a spill file. A failure is tried again at exit, and is no reason to fail a program that has done its work.
 */
function remove(path: string): void {
  try {
    rmSync(path, { force: true })
  } catch {
    return
  }
  leftovers.delete(path)
  if (leftovers.size === 0) process.off('exit', removeLeftovers)
}

/** Gives the function that makes each table's spill. `counts` is kept up to date by all of them. */
export function spillTo(directory: string, counts: { spilledBytes: number }): () => Spill {
  const absolute = resolve(directory)
  return () => new SpillFile(absolute, counts)
}

/**
 * One table's evicted sections, in the order in which they left memory. The file is made when the first one does, and
 * is open only while it is in use.
 */
class SpillFile implements Spill {
  readonly #directory: string
  readonly #counts: { spilledBytes: number }
  readonly #dictionaries = new WeakMap<Vector, StoredDictionary>()
  #file: FrameFile | undefined
  #length = 0

  constructor(directory: string, counts: { spilledBytes: number }) {
    this.#directory = directory
    this.#counts = counts
  }

  write(node: CacheNode, data: NodeData): DiskCopy {
    try {
      return this.#writeSection(node, data, data.dictionary && this.#writeDictionary(node, data.dictionary))
    } catch (cause) {
      if (cause instanceof ParquetError) throw cause
      const reason = `The cache could not spill to disk: ${(cause as Error).message}`
      throw new ParquetError('IO', reason, { file: this.#file?.name ?? this.#directory }, { cause })
    }
  }

  #writeDictionary(node: CacheNode, dictionary: Vector): StoredDictionary {
    let stored = this.#dictionaries.get(dictionary)
    if (!stored) {
      stored = new StoredDictionary(this.#writeSection(node, dataOf(dictionary)), dictionary)
      this.#dictionaries.set(dictionary, stored)
    }
    return stored
  }

  #writeSection(node: CacheNode, data: NodeData, dictionary?: StoredDictionary): StoredSection {
    const file = this.#file ?? this.#create()
    if (this.#length === 0) this.#append(file, [preamble(SPILL_MAGIC)])
    const views = viewsOf(data)
    const entry = entryOf(node.type, data, crc32(...views))
    return new StoredSection(file, this.#append(file, views), node, entry, data.offsets?.at(-1), dictionary)
  }

  /** Appends the views and returns where they start. What a failed call wrote is overwritten by the next. */
  #append(file: FrameFile, views: readonly Uint8Array[]): number {
    const start = this.#length
    let end = start
    for (const view of views) {
      file.write(end, view)
      end += view.length
    }
    this.#length = end
    this.#counts.spilledBytes += end - start
    return start
  }

  #create(): FrameFile {
    mkdirSync(this.#directory, { recursive: true })
    const path = resolve(this.#directory, `intarsia-${crypto.randomUUID()}.spill`)
    descriptorOf(this, () => openSync(path, 'wx+', 0o600))
    this.#file = new FrameFile(path, () => descriptorOf(this, () => openSync(path, 'r+')))
    if (leftovers.size === 0) process.on('exit', removeLeftovers)
    leftovers.add(path)
    return this.#file
  }

  close(): void {
    const file = this.#file
    if (!file) return
    this.#file = undefined
    this.#counts.spilledBytes -= this.#length
    closeDescriptorOf(this)
    remove(file.name)
  }
}
