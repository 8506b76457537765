// Sources that the caller hands over as objects: bytes, Blobs and ByteSources.
import { badQuery, locate, ParquetError } from '../common/errors.ts'
import { untilAborted } from './abort.ts'
import { type ByteSource, type FileSource, fileChanged } from './source.ts'

export function objectSource(source: unknown): FileSource {
  const bytes = asBytes(source)
  if (bytes) return bytesSource(bytes)
  if (typeof (source as ByteSource | null)?.read === 'function' && 'byteLength' in (source as object)) {
    return customSource(source as ByteSource)
  }
  if (typeof (source as Blob | null)?.slice === 'function' && typeof (source as Blob).size === 'number') {
    return blobSource(source as Blob)
  }
  const kind = Object.prototype.toString.call(source).slice(8, -1)
  throw badQuery(`Cannot open a value of type ${kind}; give a path, URL, Blob, ArrayBuffer, Uint8Array or ByteSource`)
}

/** Views any buffer, even another realm's, as a plain Uint8Array: not a Buffer, whose `slice` does not copy. */
function asBytes(value: unknown): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(value)
  if (!isView && !Object.prototype.toString.call(value).endsWith('ArrayBuffer]')) return undefined
  // A detached buffer has no length and cannot be viewed.
  if ((value as ArrayBuffer).byteLength === 0) return new Uint8Array(0)
  return isView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer)
}

const unversioned = { identity: undefined, version: undefined, remote: false, async open() {} }

function bytesSource(bytes: Uint8Array): FileSource {
  const name = '<bytes>'
  const read = (offset: number, length: number): Uint8Array => {
    if (offset + length <= bytes.length) return bytes.subarray(offset, offset + length)
    throw new ParquetError('IO', 'The buffer was transferred or shrunk after it was opened', { file: name })
  }
  return {
    ...unversioned,
    name,
    byteLength: bytes.length,
    get locator() {
      return { bytes }
    },
    read,
    readInto: (offset, target) => target.set(read(offset, target.length)),
  }
}

function blobSource(blob: Blob): FileSource {
  const name = (blob as File).name || '<blob>'
  const read = async (offset: number, length: number) => blob.slice(offset, offset + length).arrayBuffer()
  return {
    ...unversioned,
    name,
    byteLength: blob.size,
    locator: { blob },
    read: (offset, length, signal) => checkedRead(read(offset, length), length, signal, name, offset),
  }
}

function customSource(source: ByteSource): FileSource {
  const { byteLength, version } = source
  const name = source.name ?? '<source>'
  if (!Number.isSafeInteger(byteLength) || byteLength < 0) {
    throw badQuery("A ByteSource's byteLength must be a whole number, 0 or more")
  }
  return {
    ...unversioned,
    name,
    byteLength,
    version,
    identity: version === undefined ? undefined : `source:${source.name ?? randomIdOf(source)}`,
    locator: undefined,
    checkUnchanged() {
      if (source.version !== version) throw fileChanged(name)
    },
    read(offset, length, signal) {
      const read = async () => {
        const answer = source.read(offset, length, signal)
        // Copied before anything else can run, since the source may use its buffer again for the next read.
        const bytes = asBytes(answer) ?? asBytes(await answer)
        if (source.version !== version) throw fileChanged(name)
        return bytes?.slice()
      }
      return checkedRead(read(), length, signal, name, offset)
    },
  }
}

const randomIds = /* @__PURE__ */ new WeakMap<ByteSource, string>()

/** Gives a source without a name an identity of its own, since two such sources may both be at version "1". */
function randomIdOf(source: ByteSource): string {
  const id = randomIds.get(source) ?? crypto.getRandomValues(new Uint32Array(4)).join('-')
  randomIds.set(source, id)
  return id
}

async function checkedRead(
  answer: Promise<unknown>,
  length: number,
  signal: AbortSignal | undefined,
  file: string,
  offset: number,
): Promise<Uint8Array> {
  try {
    const bytes = asBytes(await untilAborted(answer, signal))
    if (bytes?.length === length) return bytes
    throw new ParquetError('IO', `The source returned ${bytes ? bytes.length : 'no'} bytes when asked for ${length}`)
  } catch (error) {
    signal?.throwIfAborted()
    throw locate(error, { file, offset }, 'IO')
  }
}
