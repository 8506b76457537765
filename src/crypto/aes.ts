// Parquet's two module layouts, on WebCrypto. Both are a 32-bit length and a nonce, then the ciphertext; GCM adds a tag.
import { ParquetError } from '../common/errors.ts'

export const LENGTH_BYTES = 4
const NONCE_BYTES = 12
const TAG_BYTES = 16

export function decryptionError(reason: string, cause?: unknown): ParquetError {
  return new ParquetError('DECRYPTION', reason, {}, cause === undefined ? undefined : { cause })
}

/** The size, length word included, that the module at `at` gives itself. Undefined if the bytes end inside that word. */
export function moduleSize(bytes: Uint8Array, at = 0): number | undefined {
  if (at + LENGTH_BYTES > bytes.length) return undefined
  return LENGTH_BYTES + new DataView(bytes.buffer, bytes.byteOffset + at, LENGTH_BYTES).getUint32(0, true)
}

/** One AES key. Its bytes are held by the platform alone, and cannot be read back. */
export class AesKey {
  readonly #gcm: CryptoKey
  readonly #ctr: CryptoKey

  constructor(gcm: CryptoKey, ctr: CryptoKey) {
    this.#gcm = gcm
    this.#ctr = ctr
  }

  /** Imports a key. `role` starts error messages, as in "The footer key". */
  static async from(bytes: unknown, role: string): Promise<AesKey> {
    if (!ArrayBuffer.isView(bytes)) throw decryptionError(`${role} must be a Uint8Array`)
    if (![16, 24, 32].includes(bytes.byteLength)) {
      throw decryptionError(`${role} has ${bytes.byteLength} bytes; an AES key has 16, 24 or 32`)
    }
    if (!globalThis.crypto?.subtle) {
      throw new ParquetError(
        'UNSUPPORTED',
        'Decryption needs WebCrypto, which browsers give only to HTTPS and localhost pages',
      )
    }
    const raw = unshared(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength))
    try {
      const [gcm, ctr] = await Promise.all([
        crypto.subtle.importKey('raw', raw, 'AES-GCM', false, ['decrypt', 'encrypt']),
        crypto.subtle.importKey('raw', raw, 'AES-CTR', false, ['decrypt']),
      ])
      return new AesKey(gcm, ctr)
    } catch (cause) {
      const hint = raw.length === 24 ? ': Chromium has no AES-192, though Node does' : ''
      const reason = `${role} has ${raw.length * 8} bits, which this platform's WebCrypto does not support${hint}`
      throw new ParquetError('UNSUPPORTED', reason, {}, { cause })
    }
  }

  /** Decrypts with GCM. Undefined unless `module` is exactly one module, written with this key and additional data. */
  async decryptGcm(module: Uint8Array, additionalData: Uint8Array<ArrayBuffer>): Promise<Uint8Array | undefined> {
    if (moduleSize(module) !== module.length || module.length < LENGTH_BYTES + NONCE_BYTES + TAG_BYTES) return undefined
    const iv = unshared(module.subarray(LENGTH_BYTES, LENGTH_BYTES + NONCE_BYTES))
    const sealed = unshared(module.subarray(LENGTH_BYTES + NONCE_BYTES))
    return crypto.subtle.decrypt({ name: 'AES-GCM', iv, additionalData }, this.#gcm, sealed).then(
      plaintext => new Uint8Array(plaintext),
      () => undefined,
    )
  }

  /** Decrypts with CTR, which authenticates nothing. Undefined if `module` is not framed as a module. */
  async decryptCtr(module: Uint8Array): Promise<Uint8Array | undefined> {
    if (moduleSize(module) !== module.length || module.length < LENGTH_BYTES + NONCE_BYTES) return undefined
    const counter = new Uint8Array(16)
    counter.set(module.subarray(LENGTH_BYTES, LENGTH_BYTES + NONCE_BYTES))
    counter[15] = 1
    const ciphertext = unshared(module.subarray(LENGTH_BYTES + NONCE_BYTES))
    return new Uint8Array(await crypto.subtle.decrypt({ name: 'AES-CTR', counter, length: 32 }, this.#ctr, ciphertext))
  }

  /** Checks a footer's signature: the nonce and the tag of a GCM encryption whose ciphertext was thrown away. */
  async verifySignature(
    plaintext: Uint8Array,
    signature: Uint8Array,
    additionalData: Uint8Array<ArrayBuffer>,
  ): Promise<boolean> {
    if (signature.length !== NONCE_BYTES + TAG_BYTES) return false
    const parameters = { name: 'AES-GCM', iv: unshared(signature.subarray(0, NONCE_BYTES)), additionalData }
    const sealed = new Uint8Array(await crypto.subtle.encrypt(parameters, this.#gcm, unshared(plaintext)))
    // Decrypting under the stored tag leaves the comparison to the platform, which does it in constant time.
    sealed.set(signature.subarray(NONCE_BYTES), plaintext.length)
    return crypto.subtle.decrypt(parameters, this.#gcm, sealed).then(Boolean, () => false)
  }
}

/** Copies bytes that are in shared memory, which WebCrypto refuses. */
function unshared(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  return bytes.buffer instanceof ArrayBuffer ? (bytes as Uint8Array<ArrayBuffer>) : new Uint8Array(bytes)
}
