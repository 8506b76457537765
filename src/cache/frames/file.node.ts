import { readSync, writeSync } from 'node:fs'
import type { DataType } from '../../common/data-type.ts'
import { locate, ParquetError } from '../../common/errors.ts'
import { crc32 } from '../../format/checksum.ts'
import type { Vector } from '../../vectors/vector.ts'
import { type NodeData, vectorOf } from '../node-data.ts'
import type { CacheNode } from '../nodes.ts'
import type { DiskCopy } from '../store.ts'
import { FrameWriter } from './bytes.ts'
import { decodeSection, type SectionEntry, sectionBytes } from './section.ts'

export const FORMAT_VERSION = 1
export const TABLE_MAGIC = 'INTARSIA'
export const SPILL_MAGIC = 'INTSPILL'
export const MAGIC_BYTES = 8

/** The most bytes to read or write at once, since one system call moves less than 2 GiB. */
export const MAX_TRANSFER = 2 ** 30

export function preamble(magic: string): Uint8Array {
  const writer = new FrameWriter()
  writer.bytes(new TextEncoder().encode(magic))
  writer.u32(FORMAT_VERSION)
  return writer.finish()
}

/** A saved table or a spill file, read and written synchronously. */
export class FrameFile {
  constructor(
    readonly name: string,
    /** Gives a descriptor that is valid until the caller next waits. */
    readonly descriptor: () => number,
  ) {}

  read(offset: number, length: number): Uint8Array {
    try {
      const bytes = new Uint8Array(length)
      for (let done = 0; done < length; ) {
        const count = readSync(this.descriptor(), bytes, done, Math.min(length - done, MAX_TRANSFER), offset + done)
        if (count === 0) throw new ParquetError('TRUNCATED', 'The cache file has been cut short')
        done += count
      }
      return bytes
    } catch (error) {
      throw locate(error, { file: this.name, offset }, 'IO')
    }
  }

  readChecked(offset: number, length: number, checksum: number): Uint8Array {
    const bytes = this.read(offset, length)
    if (crc32(bytes) === checksum) return bytes
    const location = { file: this.name, offset }
    throw new ParquetError('CHECKSUM', 'The cache file is damaged: a checksum does not match', location)
  }

  write(offset: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(this.descriptor(), bytes, done, Math.min(bytes.length - done, MAX_TRANSFER), offset + done)
    }
  }
}

export class StoredSection implements DiskCopy {
  readonly bytes: number

  constructor(
    readonly file: FrameFile,
    readonly offset: number,
    readonly node: CacheNode,
    readonly entry: SectionEntry,
    /** Where a list's or a map's offsets end. */
    readonly childSlots = 0,
    public dictionary?: StoredDictionary,
  ) {
    this.bytes = sectionBytes(node.type, entry)
  }

  read(): NodeData {
    const { file, offset, node, entry } = this
    try {
      const { buffer } = file.readChecked(offset, this.bytes, entry.checksum)
      return decodeSection(node.type, entry, buffer, this.childSlots, this.dictionary?.read(node.type))
    } catch (error) {
      throw locate(error, { file: file.name, path: node.path, offset })
    }
  }
}

/** A dictionary on disk. The batches that are in memory at the same time share one reading of it. */
export class StoredDictionary {
  #live: WeakRef<Vector> | undefined

  constructor(
    readonly section: StoredSection,
    live?: Vector,
  ) {
    this.#live = live && new WeakRef(live)
  }

  read(type: DataType): Vector {
    const vector = this.#live?.deref() ?? vectorOf(type, this.section.read())
    this.#live = new WeakRef(vector)
    return vector
  }
}
