import { concatBytes } from '../common/concat-bytes.ts'
import { corrupt } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import { type PageHeader, parsePageHeader } from '../format/page-header.ts'
import { type AesKey, decryptionError, LENGTH_BYTES, moduleSize } from './aes.ts'
import type { ModuleScheme, ModuleType } from './modules.ts'

/** Decrypts the modules of one column chunk. A module's bytes begin with its length word. */
export class ColumnDecryptor {
  readonly #key: AesKey
  readonly #scheme: ModuleScheme
  readonly #ordinals: readonly number[]
  #isKnownCtr = false

  constructor(key: AesKey, scheme: ModuleScheme, rowGroup: number, column: number) {
    this.#key = key
    this.#scheme = scheme
    this.#ordinals = [rowGroup, column]
  }

  /** Decrypts a module of which a chunk has only one, such as an index. Bytes after the module are ignored. */
  async open(type: ModuleType, bytes: Uint8Array): Promise<Uint8Array> {
    return (await this.#tryDecrypt(type, bytes.subarray(0, moduleSize(bytes)))) ?? failDecryption(type)
  }

  /** Decrypts a bloom filter's bitset. Undefined if `read` or `parseHeader` gives up. Older files lack `length`. */
  async bloomFilter(
    read: (offset: number, length: number) => Promise<Uint8Array | undefined>,
    offset: number,
    length: number | undefined,
    parseHeader: (bytes: Uint8Array) => { numBytes: number } | undefined,
  ): Promise<Uint8Array | undefined> {
    const whole = length === undefined ? undefined : await read(offset, length)
    const moduleAt = async (at: number): Promise<Uint8Array | undefined> => {
      if (length !== undefined) return whole?.subarray(at, at + (moduleSize(whole, at) ?? 0))
      const word = await read(offset + at, LENGTH_BYTES)
      return word && read(offset + at, moduleSize(word) as number)
    }
    const first = await moduleAt(0)
    const header = first && parseHeader(await this.open('bloom filter header', first))
    const second = header && (await moduleAt(first.length))
    const bitset = second && (await this.open('bloom filter', second))
    return bitset?.length === header?.numBytes ? bitset : undefined
  }

  /**
   * Decrypts a page header, whose sizes stay the stored ones. `read` gives at least so many bytes from the start of the
   * page, `room` is how many the chunk has left, and `ordinal` counts the data pages before this page. Nothing in clear
   * says whether a chunk's first page is a dictionary, so with `isFirst` both are tried.
   */
  async pageHeader(
    read: (length: number) => Promise<Uint8Array>,
    room: number,
    ordinal: number,
    isFirst: boolean,
    limits: Limits,
  ): Promise<PageHeader> {
    const size = moduleSize(await read(Math.min(room, LENGTH_BYTES)))
    if (size === undefined || size > room) return failDecryption('page header')
    checkLimit(limits, 'footerBytes', size, "A page header's size")
    const module = (await read(size)).subarray(0, size)
    const dictionary = isFirst ? await this.#tryDecrypt('dictionary page header', module) : undefined
    const plaintext =
      dictionary ?? (await this.#tryDecrypt('data page header', module, ordinal)) ?? failDecryption('page header')
    const header = parsePageHeader(plaintext, 0)
    if (!header) throw corrupt('A page header ends in the middle of a value')
    if (size + header.compressedSize > room) throw corrupt('The page runs past the end of its column chunk')
    header.headerSize = size
    return header
  }

  /** Decrypts a page's body, to what an unencrypted file would hold. */
  async pageBody(header: PageHeader, stored: Uint8Array, ordinal: number): Promise<Uint8Array> {
    const levelsSize = header.definitionLevelsSize + header.repetitionLevelsSize
    // Arrow encrypts a V2 page whole, but parquet-java leaves the levels in clear, in front of the module.
    const whole = await this.#tryDecryptBody(header, stored, ordinal)
    if (whole && whole.length >= levelsSize) return whole
    const values = levelsSize > 0 ? await this.#tryDecryptBody(header, stored.subarray(levelsSize), ordinal) : undefined
    return values ? concatBytes([stored.subarray(0, levelsSize), values]) : failDecryption('page')
  }

  async #tryDecryptBody(header: PageHeader, module: Uint8Array, ordinal: number): Promise<Uint8Array | undefined> {
    const tryGcm = () =>
      header.type === 'DICTIONARY_PAGE'
        ? this.#tryDecrypt('dictionary page', module)
        : this.#tryDecrypt('data page', module, ordinal)
    if (!this.#scheme.hasCtrPages) return tryGcm()
    // Nothing authenticates the name of the algorithm in front of an encrypted footer. Were it changed, CTR would turn
    // GCM pages into noise without complaint.
    if (!this.#isKnownCtr && (await tryGcm())) return undefined
    const plaintext = await this.#key.decryptCtr(module)
    if (plaintext) this.#isKnownCtr = true
    return plaintext
  }

  #tryDecrypt(type: ModuleType, module: Uint8Array, ...page: number[]): Promise<Uint8Array | undefined> {
    return this.#key.decryptGcm(module, this.#scheme.aad(type, [...this.#ordinals, ...page]))
  }
}

export function failDecryption(part: string): never {
  throw decryptionError(`The ${part} cannot be decrypted: the key or the AAD prefix is wrong, or the file was changed`)
}
