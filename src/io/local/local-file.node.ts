import { type BigIntStats, closeSync, fstatSync, openSync, read, readSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { locate, ParquetError } from '../../common/errors.ts'
import { bufferFor, type FileSource, fileChanged } from '../source.ts'
import { borrow, canHoldAnother, release } from './descriptors.node.ts'

/** Up to this size, copying from the page cache takes less than a trip through the thread pool. */
const MAX_SYNCHRONOUS_BYTES = 4 * 2 ** 20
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

  read(offset: number, length: number, _signal?: AbortSignal, into?: Uint8Array): Uint8Array | Promise<Uint8Array> {
    try {
      const bytes = bufferFor(length, into)
      if (length <= MAX_SYNCHRONOUS_BYTES || !canHoldAnother()) return this.#readSync(bytes, offset)
      return this.#readInBackground(bytes, offset).catch(error => Promise.reject(fileSystemError(error, this.name)))
    } catch (error) {
      throw fileSystemError(error, this.name)
    }
  }

  #readSync(bytes: Uint8Array, offset: number, filled = 0): Uint8Array {
    const descriptor = borrow(this, () => this.#openDescriptor())
    try {
      for (let at = filled; at < bytes.length; ) {
        const count = readSync(descriptor.fd, bytes, at, Math.min(bytes.length - at, MAX_CALL_BYTES), offset + at)
        if (count === 0) throw fileChanged(this.name)
        at += count
      }
    } finally {
      release(descriptor)
    }
    this.checkUnchanged()
    return bytes
  }

  /** Makes one call in the thread pool. That fills `bytes` unless the file shrank or they exceed MAX_CALL_BYTES. */
  async #readInBackground(bytes: Uint8Array, offset: number): Promise<Uint8Array> {
    const descriptor = borrow(this, () => this.#openDescriptor())
    const filled = await new Promise<number>((done, fail) => {
      const length = Math.min(bytes.length, MAX_CALL_BYTES)
      read(descriptor.fd, bytes, 0, length, offset, (error, count) => (error ? fail(error) : done(count)))
    }).finally(() => release(descriptor))
    return this.#readSync(bytes, offset, filled)
  }

  #openDescriptor(): number {
    const fd = openSync(this.identity, 'r')
    if (this.#isSame(fstatSync(fd, { bigint: true }))) return fd
    closeSync(fd)
    throw fileChanged(this.name)
  }

  /** Fails if the file changed. Called after a read, to see a write during it, and by path, to see a replacement. */
  checkUnchanged(): void {
    if (!this.#isSame(statSync(this.identity, { bigint: true }))) throw fileChanged(this.name)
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
