import { AesKey, decryptionError } from './aes.ts'
import type { DecryptionOptions } from './options.ts'

/** Finds the keys of one file, each once. */
export class KeyRing {
  readonly #options: DecryptionOptions
  readonly #keys = new Map<string, Promise<AesKey>>()

  constructor(options: DecryptionOptions) {
    this.#options = options
  }

  get hasFooterKeySource(): boolean {
    return Boolean(this.#options.footerKey ?? this.#options.keyRetriever)
  }

  footerKey(keyMetadata: Uint8Array | undefined): Promise<AesKey> {
    const given = this.#options.footerKey
    if (given) return this.#once('footer', () => AesKey.from(given, 'The footer key'))
    return this.#retrieve(keyMetadata, 'the footer key', 'decryption.footerKey')
  }

  columnKey(path: readonly string[], keyMetadata: Uint8Array | undefined): Promise<AesKey> {
    const name = path.join('.')
    const keys = this.#options.columnKeys
    const given = keys && Object.hasOwn(keys, name) ? keys[name] : undefined
    if (given) return this.#once(`column ${name}`, () => AesKey.from(given, "The column's key"))
    return this.#retrieve(keyMetadata, "the column's key", `decryption.columnKeys[${JSON.stringify(name)}]`)
  }

  async #retrieve(keyMetadata: Uint8Array = new Uint8Array(0), key: string, option: string): Promise<AesKey> {
    if (!this.#options.keyRetriever) {
      throw decryptionError(`The data is encrypted and ${key} is missing; pass ${option} or decryption.keyRetriever`)
    }
    return this.#once(`metadata ${keyMetadata.join()}`, async () => {
      let bytes: Uint8Array | undefined
      try {
        bytes = await this.#options.keyRetriever?.(new Uint8Array(keyMetadata))
      } catch (cause) {
        // The retriever's message is not repeated, since it could hold key material.
        throw decryptionError(`decryption.keyRetriever failed to give ${key}`, cause)
      }
      if (bytes == null) throw decryptionError(`decryption.keyRetriever does not have ${key}`)
      return AesKey.from(bytes, 'The key from decryption.keyRetriever')
    })
  }

  /** Finds each key only once. A failure is not remembered, since a key service may recover. */
  #once(id: string, find: () => Promise<AesKey>): Promise<AesKey> {
    let key = this.#keys.get(id)
    if (!key) {
      key = find()
      this.#keys.set(id, key)
      key.catch(() => this.#keys.delete(id))
    }
    return key
  }
}
