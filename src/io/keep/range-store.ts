// The ranges that `persist` keeps. An entry is a range's bytes, and its name says all else about it, a digest of the
// bytes included. So there is no index to lock or repair, and an entry that is damaged or half written is just missed.
import type { Storage } from './storage.ts'

/** What an entry is taken to cost beyond its bytes: its name, and the rest of a disk block. */
const ENTRY_OVERHEAD = 4096
/** Entries that others have written are found by listing again, after a write for each so many entries. */
const ENTRIES_PER_WRITE = 128
const ENTRY_NAME = /^([\da-f]{32})-([\da-f]{32})-(\d+)-(\d+)-(\d+)-(\d+)-([\da-f]{32})\.range$/

/** One version of one file. `file` and `version` are digests, so no URL is stored. */
export interface FileVersion {
  readonly file: string
  readonly version: string
  readonly byteLength: number
}

export interface Entry extends FileVersion {
  readonly name: string
  readonly start: number
  readonly end: number
  readonly digest: string
  /** When the entry was written, or last read by this store. */
  usedAt: number
}

/** The first 128 bits of the SHA-256, in hex. */
export async function digestOf(content: Uint8Array | string): Promise<string> {
  const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as BufferSource), 0, 16)
  return Array.from(hash, byte => byte.toString(16).padStart(2, '0')).join('')
}

/** Keeps ranges under a size limit. A failure of the storage is never an error: the range is then not kept. */
export class RangeStore {
  /** Resolves to whether the storage can be used, once its entries are known. */
  readonly ready: Promise<boolean>
  readonly #storage: Storage
  readonly #maxBytes: number
  /** Least recently used first. */
  readonly #entries = new Map<string, Entry>()
  readonly #byFile = new Map<string, Set<Entry>>()
  #bytes = 0
  /** The cost of the entries that are being written. */
  #reservedBytes = 0
  #writesSinceListing = 0
  #lastListing: Promise<unknown> = Promise.resolve()
  #nextListing: Promise<boolean> | undefined

  constructor(storage: Storage, maxBytes: number) {
    this.#storage = storage
    this.#maxBytes = maxBytes
    this.ready = this.#listAgain()
  }

  /** The entries of all versions of a file. */
  entriesOf(file: string): Iterable<Entry> {
    return this.#byFile.get(file) ?? []
  }

  /** An entry's bytes. Undefined if it is gone or damaged, and it is then forgotten. */
  async read(entry: Entry): Promise<Uint8Array | undefined> {
    const bytes = await this.#storage.read(entry.name).catch(() => undefined)
    if (bytes?.length !== entry.end - entry.start || (await digestOf(bytes)) !== entry.digest) {
      await this.#remove(entry)
      return undefined
    }
    entry.usedAt = Date.now()
    if (this.#entries.delete(entry.name)) this.#entries.set(entry.name, entry)
    return bytes
  }

  async write({ file, version, byteLength }: FileVersion, start: number, bytes: Uint8Array): Promise<void> {
    const cost = bytes.length + ENTRY_OVERHEAD
    if (this.#reservedBytes + cost > this.#maxBytes) return
    this.#reservedBytes += cost
    const [digest] = await Promise.all([digestOf(bytes), this.#shrinkTo(this.#maxBytes - this.#reservedBytes)])
    const name = `${[file, version, byteLength, start, start + bytes.length, Date.now(), digest].join('-')}.range`
    try {
      await this.#storage.write(name, bytes)
      this.#add(name)
    } catch (error) {
      // On a full disk or quota, old entries make room for later ones.
      if ((error as { code?: unknown }).code !== 'EEXIST') {
        await Promise.all([this.#storage.remove(name).catch(() => {}), this.#shrinkTo(this.#bytes - cost)])
      }
    }
    this.#reservedBytes -= cost
    if (++this.#writesSinceListing * ENTRIES_PER_WRITE >= this.#entries.size) await this.#listAgain()
  }

  /** Takes in what others have written, and keeps the limit. Calls that come during a listing share the next one. */
  #listAgain(): Promise<boolean> {
    this.#nextListing ??= this.#lastListing.then(async () => {
      this.#nextListing = undefined
      this.#writesSinceListing = 0
      const gone = new Set(this.#entries.keys())
      const names = await this.#storage.list().catch(() => undefined)
      if (!names) return false
      const others = names.filter(name => !gone.delete(name) && !this.#entries.has(name))
      for (const name of gone) this.#forget(name)
      if (others.filter(name => this.#add(name)).length > 0) {
        const entries = [...this.#entries.values()].sort((a, b) => a.usedAt - b.usedAt)
        this.#entries.clear()
        for (const entry of entries) this.#entries.set(entry.name, entry)
      }
      await this.#shrinkTo(this.#maxBytes)
      return true
    })
    this.#lastListing = this.#nextListing
    return this.#nextListing
  }

  /** Adds the entry of that name, unless it is known or the name is not an entry's. */
  #add(name: string): boolean {
    const [, file, version, ...rest] = ENTRY_NAME.exec(name) ?? []
    const [byteLength, start, end, usedAt] = rest.map(Number)
    if (!(start < end) || this.#entries.has(name)) return false
    const entry = { name, file, version, byteLength, start, end, usedAt, digest: rest[4] }
    this.#entries.set(name, entry)
    this.#byFile.set(file, (this.#byFile.get(file) ?? new Set()).add(entry))
    this.#bytes += end - start + ENTRY_OVERHEAD
    return true
  }

  #forget(name: string): void {
    const entry = this.#entries.get(name)
    if (!entry) return
    this.#entries.delete(name)
    const siblings = this.#byFile.get(entry.file)
    siblings?.delete(entry)
    if (siblings?.size === 0) this.#byFile.delete(entry.file)
    this.#bytes -= entry.end - entry.start + ENTRY_OVERHEAD
  }

  #remove({ name }: Entry): Promise<unknown> {
    this.#forget(name)
    return this.#storage.remove(name).catch(() => {})
  }

  #shrinkTo(maxBytes: number): Promise<unknown> {
    const removals: Promise<unknown>[] = []
    for (const entry of this.#entries.values()) {
      if (this.#bytes <= maxBytes) break
      removals.push(this.#remove(entry))
    }
    return Promise.all(removals)
  }
}
