import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync, statSync } from 'node:fs'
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
  #opened: Pick<BigIntStats, 'ino' | 'size' | 'mtimeNs'> | undefined

  constructor(path: string, absolutePath = resolve(path)) {
    this.name = path
    this.identity = absolutePath
  }

  get locator(): { path: string } {
    return { path: this.identity }
  }

  async open(): Promise<void> {
    if (this.#opened) return
    try {
      descriptorOf(this, () => this.#openDescriptor())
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

  /** The first descriptor fixes the file's version, and later ones must have it too. */
  #openDescriptor(): number {
    // Opening a named pipe would otherwise wait for a writer.
    const fd = openSync(this.identity, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0))
    try {
      const stats = fstatSync(fd, { bigint: true })
      if (this.#opened && !this.#isSame(stats)) throw fileChanged(this.name)
      if (!stats.isFile()) {
        throw new ParquetError(
          'IO',
          'Not a regular file. Parquet is read from its end, so save a stream to a file first',
        )
      }
      this.#opened = { ino: stats.ino, size: stats.size, mtimeNs: stats.mtimeNs }
      this.byteLength = Number(stats.size)
      this.version = `${stats.size}-${stats.mtimeNs}`
      return fd
    } catch (error) {
      closeSync(fd)
      throw error
    }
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
