import type { FillRange, KeptFile } from '../http/kept-file.ts'
import type { ByteRange } from '../source.ts'
import { digestOf, type Entry, type FileVersion, type RangeStore } from './range-store.ts'

/** A later visit fetches this much of the file's end. It is part of the version, since a date counts only seconds. */
const CHECKED_BYTES = 1024
/** An entry is read and checked whole, however little of it is needed. */
const MAX_ENTRY_BYTES = 4 * 2 ** 20

/** What the store has of the file with that identity. Undefined if the store cannot be used. */
export async function persistedFile(store: RangeStore, identity: string): Promise<KeptFile | undefined> {
  if (!(await store.ready)) return undefined
  const file = await digestOf(identity)
  let latest: Entry | undefined
  for (const entry of store.entriesOf(file)) if (!latest || entry.usedAt > latest.usedAt) latest = entry
  return {
    lastSize: latest?.byteLength,
    tailBytes: latest && CHECKED_BYTES,
    async attach({ byteLength, version }, tail, fill) {
      if (version === undefined) return fill
      const checked = await digestOf(tail.subarray(-CHECKED_BYTES))
      const key = { file, version: await digestOf(`${version} ${checked}`), byteLength }
      const fillStored = throughStore(store, key, fill)
      if (!partsOf(store, key, byteLength - tail.length, byteLength).every(part => part.entry)) {
        await keep(store, key, tail, byteLength - tail.length)
      }
      return fillStored
    },
  }
}

/** Wraps `fill`, so that it takes what the store has, and keeps there what it has to fetch. */
function throughStore(store: RangeStore, key: FileVersion, fill: FillRange): FillRange {
  return async (bytes, offset, signal, needed) => {
    // Which ranges are merged depends on timing, so a later visit may span gaps that the first one did not fetch.
    const isNeeded = (part: Part): boolean =>
      needed?.some(({ start, end }) => start < part.end && end > part.start) ?? true
    const parts = partsOf(store, key, offset, offset + bytes.length).filter(isNeeded)
    const fillPart = async ({ start, end, entry }: Part): Promise<void> => {
      const target = bytes.subarray(start - offset, end - offset)
      const stored = entry && (await store.read(entry))
      if (stored) return target.set(stored.subarray(start - entry.start, end - entry.start))
      await fill(target, start, signal)
      await keep(store, key, target, start)
    }
    await Promise.all(parts.map(fillPart))
  }
}

/** Writes a range. The read waits for that, so the bytes are there for the next visit however soon it comes. */
async function keep(store: RangeStore, key: FileVersion, bytes: Uint8Array, offset: number): Promise<void> {
  for (let at = 0; at < bytes.length; at += MAX_ENTRY_BYTES) {
    await store.write(key, offset + at, bytes.subarray(at, at + MAX_ENTRY_BYTES))
  }
}

/** A stretch of a file, and the entry that has it, if any. */
interface Part extends ByteRange {
  readonly entry?: Entry
}

/** Cuts a range into the stretches that entries have and the gaps between them. */
function partsOf(store: RangeStore, { file, version }: FileVersion, start: number, end: number): Part[] {
  const overlapping: Entry[] = []
  for (const entry of store.entriesOf(file)) {
    if (entry.start < end && entry.end > start && entry.version === version) overlapping.push(entry)
  }
  const parts: Part[] = []
  let at = start
  for (const entry of overlapping.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (entry.end <= at || at === end) continue
    if (entry.start > at) parts.push({ start: at, end: entry.start })
    const from = Math.max(at, entry.start)
    at = Math.min(entry.end, end)
    parts.push({ start: from, end: at, entry })
  }
  if (at < end) parts.push({ start: at, end })
  return parts
}
