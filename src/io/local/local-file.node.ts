import { type BigIntStats, closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { locate, ParquetError } from '../../common/errors.ts'
import { type FileSource, fileChanged } from '../source.ts'
import { descriptorOf } from './descriptors.node.ts'

/** Node takes a read's length as a 32-bit integer. */
const MAX_CALL_BYTES = 2 ** 30

export class LocalFile implements FileSource {
  readonly name: string
  readonly identity: string
  readonly remote = false
  byteLength = 0
  version: string | undefined
  #opened: BigIntStats | undefined

  constructor(path: string) {
    this.name = path
    this.identity = resolve(path)
  }

  get locator(): { path: string } {
    return { path: this.identity }
  }

  async open(): Promise<void> {
    if (this.#opened) return
    try {
      const stats = statSync(this.identity, { bigint: true })
      if (!stats.isFile()) {
        throw new ParquetError(
          'IO',
          'Not a regular file. Parquet is read from its end, so save a stream to a file first',
        )
      }
      this.#opened = stats
      this.byteLength = Number(stats.size)
      this.version = `${stats.size}-${stats.mtimeNs}`
    } catch (error) {
      throw fileSystemError(error, this.name)
    }
  }

  read(offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length)
    this.readInto(offset, bytes)
    this.checkUnchanged()
    return bytes
  }

  /** Reads synchronously, because a copy from the page cache takes less time than a trip through the thread pool. */
  readInto(offset: number, target: Uint8Array): void {
    try {
      const fd = descriptorOf(this, () => this.#openDescriptor())
      for (let at = 0; at < target.length; ) {
        const count = readSync(fd, target, at, Math.min(target.length - at, MAX_CALL_BYTES), offset + at)
        if (count === 0) throw fileChanged(this.name)
        at += count
      }
    } catch (error) {
      throw fileSystemError(error, this.name)
    }
  }

  #openDescriptor(): number {
    const fd = openSync(this.identity, 'r')
    if (this.#isSame(fstatSync(fd, { bigint: true }))) return fd
    closeSync(fd)
    throw fileChanged(this.name)
  }

  /** Fails if the file changed. Called after a read, to see a write during it, and by path, to see a replacement. */
  checkUnchanged(): void {
    try {
      if (!this.#isSame(statSync(this.identity, { bigint: true }))) throw fileChanged(this.name)
    } catch (error) {
      throw fileSystemError(error, this.name)
    }
  }

  #isSame({ ino, size, mtimeNs }: BigIntStats): boolean {
    return ino === this.#opened?.ino && size === this.#opened.size && mtimeNs === this.#opened.mtimeNs
  }
}

export function fileSystemError(cause: unknown, file: string): ParquetError {
  const { code } = cause as NodeJS.ErrnoException
  if (code === 'ENOENT' || code === 'ENOTDIR') {
    return new ParquetError('IO', 'No such file or directory', { file }, { cause })
  }
  if (code === 'EACCES' || code === 'EPERM') return new ParquetError('IO', 'Permission denied', { file }, { cause })
  return locate(cause, { file }, 'IO')
}
