// Parquet is read from its end, so what arrives through a pipe is first copied to a file.
import { fstatSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { ByteSource } from '../../io/source.ts'
import { systemReason } from '../failure.ts'

export function standardInput(): Promise<ByteSource> | ByteSource {
  const name = 'standard input'
  return fstatSync(0).isFile() ? descriptorSource(0, name) : spool(process.stdin, name)
}

/** Copies a stream to a temporary file. */
export async function spool(stream: AsyncIterable<Uint8Array>, name: string): Promise<ByteSource> {
  try {
    const path = join(tmpdir(), `intarsia-${crypto.randomUUID()}`)
    const descriptor = openSync(path, 'wx+', 0o600)
    // Once unlinked, the file lasts exactly as long as the process, even one that is killed.
    unlinkSync(path)
    for await (const chunk of stream) writeFileSync(descriptor, chunk)
    return descriptorSource(descriptor, name)
  } catch (cause) {
    throw new Error(`Cannot copy ${name} to a temporary file in ${tmpdir()}: ${systemReason(cause)}`, { cause })
  }
}

function descriptorSource(descriptor: number, name: string): ByteSource {
  return {
    name,
    byteLength: fstatSync(descriptor).size,
    read(offset, length) {
      const bytes = new Uint8Array(length)
      let filled = 0
      while (filled < length) {
        const count = readSync(descriptor, bytes, filled, length - filled, offset + filled)
        if (count === 0) break
        filled += count
      }
      return bytes.subarray(0, filled)
    },
  }
}
