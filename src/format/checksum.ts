import { ParquetError } from '../common/errors.ts'
import type { PageHeader } from './page-header.ts'

/** Entry `256 * k + b` is the CRC of byte b followed by k zero bytes, which lets a step take four bytes. */
let table: Int32Array | undefined

function makeTable(): Int32Array {
  const entries = new Int32Array(4 * 256)
  for (let i = 0; i < entries.length; i++) {
    let crc = i < 256 ? i : entries[i - 256]
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0)
    entries[i] = crc
  }
  return entries
}

let update: typeof crc32ByTable | undefined

/** The CRC-32 of gzip, over the parts end to end. */
export function crc32(...parts: Uint8Array[]): number {
  // Node's own, there from 20.16 on, is faster than the table. Browsers expose none.
  update ??= globalThis.process?.getBuiltinModule?.('zlib')?.crc32 ?? crc32ByTable
  let crc = 0
  // Some versions of Node answer 0 for an empty view, whatever came before.
  for (const part of parts) if (part.length > 0) crc = update(part, crc)
  return crc
}

/** Continues the CRC-32 `previous` over `bytes`. */
export function crc32ByTable(bytes: Uint8Array, previous: number): number {
  table ??= makeTable()
  const crcs = table
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let crc = ~previous
  let at = 0
  for (; at + 4 <= bytes.length; at += 4) {
    crc ^= view.getInt32(at, true)
    crc =
      crcs[768 + (crc & 255)] ^ crcs[512 + ((crc >>> 8) & 255)] ^ crcs[256 + ((crc >>> 16) & 255)] ^ crcs[crc >>> 24]
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ crcs[(crc ^ bytes[at]) & 255]
  return ~crc >>> 0
}

/** Checks a page's CRC, if it has one. `stored` is the body as it is in the file, before decryption. */
export function verifyChecksum({ crc }: Pick<PageHeader, 'crc'>, stored: Uint8Array): void {
  if (crc === undefined) return
  const actual = crc32(stored)
  if (actual === crc) return
  const hex = (value: number) => value.toString(16).padStart(8, '0')
  throw new ParquetError('CHECKSUM', `The page is damaged: its CRC-32 is ${hex(actual)}, but ${hex(crc)} was written`)
}
