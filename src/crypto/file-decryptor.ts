// Modular encryption for one file: its footer, and a decryptor for each column chunk. Loaded only when needed.
import { type ErrorLocation, locate, ParquetError } from '../common/errors.ts'
import type { Limits } from '../common/limits.ts'
import { withDecryptedMetadata } from '../format/column-chunk.ts'
import { parseFooter, readEncryptionAlgorithm } from '../format/footer.ts'
import type { ColumnChunk, EncryptionAlgorithm, Footer, RowGroup } from '../format/metadata.ts'
import { ThriftReader } from '../format/thrift.ts'
import type { LeafColumn, ParquetType } from '../schema/parquet-type.ts'
import { decryptionError } from './aes.ts'
import { ColumnDecryptor, failDecryption } from './column-decryptor.ts'
import { KeyRing } from './key-ring.ts'
import { ModuleScheme } from './modules.ts'
import type { DecryptionOptions } from './options.ts'

interface UnlockedChunk {
  /** The chunk with its metadata decrypted. */
  readonly chunk: ColumnChunk
  readonly decryptor: ColumnDecryptor
}

export class FileDecryptor {
  readonly #algorithm: EncryptionAlgorithm
  readonly #footerKeyMetadata: Uint8Array | undefined
  readonly #aadPrefix: DecryptionOptions['aadPrefix']
  readonly #keys: KeyRing
  readonly #unlocked = new Map<ColumnChunk, UnlockedChunk>()
  #scheme?: ModuleScheme

  constructor(algorithm: EncryptionAlgorithm, keyMetadata: Uint8Array | undefined, options: DecryptionOptions) {
    this.#algorithm = algorithm
    this.#footerKeyMetadata = keyMetadata
    this.#aadPrefix = options.aadPrefix
    this.#keys = new KeyRing(options)
  }

  /** Decrypts or verifies the stored footer `bytes`. `clear` is the parsed footer, unless the file ends in PARE. */
  static async open(
    bytes: Uint8Array,
    clear: Footer | undefined,
    limits: Limits,
    options: DecryptionOptions = {},
  ): Promise<{ footer: Footer; decryptor: FileDecryptor }> {
    if (clear) {
      const decryptor = new FileDecryptor(clear.encryption as EncryptionAlgorithm, clear.signingKeyMetadata, options)
      // Without the footer key the signature cannot be checked, but the columns in clear can still be read.
      if (decryptor.#keys.hasFooterKeySource) await decryptor.#verifySignature(bytes, clear.byteLength)
      return { footer: clear, decryptor }
    }
    const { algorithm, keyMetadata, byteLength } = parseCryptoMetadata(bytes)
    const decryptor = new FileDecryptor(algorithm, keyMetadata, options)
    const key = await decryptor.#keys.footerKey(keyMetadata)
    const plaintext = await key.decryptGcm(bytes.subarray(byteLength), decryptor.#modules.aad('footer', []))
    return { footer: parseFooter(plaintext ?? failDecryption('footer'), limits), decryptor }
  }

  /** What `unlock` has found for a chunk of the footer. */
  unlocked(chunk: ColumnChunk): UnlockedChunk | undefined {
    return this.#unlocked.get(chunk)
  }

  /** Finds the keys of these leaves, and decrypts their metadata in one row group. */
  async unlock(
    group: RowGroup,
    leaves: readonly ParquetType[],
    location: ErrorLocation & { rowGroup: number },
  ): Promise<void> {
    for (const { leaf, path } of leaves) {
      try {
        await this.#unlockChunk(group, location.rowGroup, leaf as LeafColumn)
      } catch (error) {
        throw locate(error, { ...location, path })
      }
    }
  }

  /** Decrypts the column metadata for which there are keys. The rest stays as the footer shows it. */
  async unlockMetadata({ rowGroups }: Footer, leaves: readonly ParquetType[]): Promise<void> {
    for (const leaf of leaves.map(node => node.leaf as LeafColumn)) {
      try {
        for (const [position, group] of rowGroups.entries()) {
          if (group.column(leaf.index).encryptedMetadata) await this.#unlockChunk(group, position, leaf)
        }
      } catch (error) {
        // A ParquetError is dropped here, since reading the column raises it again.
        if (!(error instanceof ParquetError)) throw error
      }
    }
  }

  async #unlockChunk(group: RowGroup, position: number, leaf: LeafColumn): Promise<void> {
    const stored = group.column(leaf.index)
    const { crypto, encryptedMetadata } = stored
    if (!crypto || this.#unlocked.has(stored)) return
    if (crypto.key === 'unknown')
      throw new ParquetError('UNSUPPORTED', 'The column is encrypted with an unknown kind of key')
    const key = await (crypto.key === 'footer'
      ? this.#keys.footerKey(this.#footerKeyMetadata)
      : this.#keys.columnKey(leaf.path, crypto.keyMetadata))
    const decryptor = new ColumnDecryptor(key, this.#modules, group.ordinal ?? position, leaf.index)
    const chunk = encryptedMetadata
      ? withDecryptedMetadata(stored, await decryptor.open('column metadata', encryptedMetadata))
      : stored
    this.#unlocked.set(stored, { chunk, decryptor })
  }

  async #verifySignature(bytes: Uint8Array, signedLength: number): Promise<void> {
    const key = await this.#keys.footerKey(this.#footerKeyMetadata)
    const aad = this.#modules.aad('footer', [])
    if (await key.verifySignature(bytes.subarray(0, signedLength), bytes.subarray(signedLength), aad)) return
    throw decryptionError(
      "The footer's signature does not match: the key or the AAD prefix is wrong, or the file was changed",
    )
  }

  /** The file's module scheme, made on first use so that a missing prefix does not block the columns in clear. */
  get #modules(): ModuleScheme {
    this.#scheme ??= new ModuleScheme(this.#algorithm, this.#aadPrefix)
    return this.#scheme
  }
}

function parseCryptoMetadata(bytes: Uint8Array): {
  algorithm: EncryptionAlgorithm
  keyMetadata?: Uint8Array
  byteLength: number
} {
  const reader = new ThriftReader(bytes, 0, "The footer's encryption header")
  let algorithm: EncryptionAlgorithm | undefined
  let keyMetadata: Uint8Array | undefined
  try {
    for (let id = reader.field(0); reader.type; id = reader.field(id)) {
      if (id === 1) algorithm = readEncryptionAlgorithm(reader)
      else if (id === 2) keyMetadata = reader.binary()
      else reader.skip()
    }
    return { algorithm: reader.required(algorithm, 'the algorithm'), keyMetadata, byteLength: reader.at }
  } catch (error) {
    throw decryptionError(locate(error, {}).reason, error)
  }
}
