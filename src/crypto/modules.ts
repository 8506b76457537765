import { concatBytes } from '../common/concat-bytes.ts'
import { ParquetError } from '../common/errors.ts'
import { compareBytes } from '../common/statistics.ts'
import type { EncryptionAlgorithm } from '../format/metadata.ts'
import { decryptionError } from './aes.ts'

/** The parts of a file that are encrypted one by one. A part's position here is its type number. */
const MODULE_TYPES = [
  'footer',
  'column metadata',
  'data page',
  'dictionary page',
  'data page header',
  'dictionary page header',
  'column index',
  'offset index',
  'bloom filter header',
  'bloom filter',
] as const

export type ModuleType = (typeof MODULE_TYPES)[number]

const MAX_ORDINAL = 0x7fff

/** Builds the AAD that ties each module to its file and its place there, so that none can be swapped for another. */
export class ModuleScheme {
  /** Whether page bodies use AES-CTR, and so are not authenticated. */
  readonly hasCtrPages: boolean
  readonly #fileAad: Uint8Array

  constructor(algorithm: EncryptionAlgorithm, givenPrefix: string | Uint8Array | undefined) {
    if (algorithm.name !== 'AES_GCM_V1' && algorithm.name !== 'AES_GCM_CTR_V1') {
      throw new ParquetError('UNSUPPORTED', `The encryption algorithm ${algorithm.name} is not supported`)
    }
    this.hasCtrPages = algorithm.name === 'AES_GCM_CTR_V1'
    this.#fileAad = concatBytes([choosePrefix(algorithm, givenPrefix), algorithm.aadFileUnique ?? new Uint8Array(0)])
  }

  /** A module's additional authenticated data. `ordinals` are its row group, column and page, as far as it has them. */
  aad(type: ModuleType, ordinals: readonly number[]): Uint8Array<ArrayBuffer> {
    if (ordinals.some(ordinal => ordinal > MAX_ORDINAL)) {
      throw decryptionError(`An encrypted file cannot number its row groups, columns or pages past ${MAX_ORDINAL}`)
    }
    const suffix = [MODULE_TYPES.indexOf(type), ...ordinals.flatMap(ordinal => [ordinal & 0xff, ordinal >> 8])]
    return concatBytes([this.#fileAad, Uint8Array.from(suffix)])
  }
}

function choosePrefix(
  { aadPrefix, supplyAadPrefix }: EncryptionAlgorithm,
  given: string | Uint8Array | undefined,
): Uint8Array {
  const bytes = typeof given === 'string' ? new TextEncoder().encode(given) : given
  if (bytes == null) {
    if (supplyAadPrefix && !aadPrefix) {
      throw decryptionError(
        'The file was encrypted with an AAD prefix that it does not store; pass decryption.aadPrefix',
      )
    }
    return aadPrefix ?? new Uint8Array(0)
  }
  if (!ArrayBuffer.isView(bytes)) throw decryptionError('decryption.aadPrefix must be a string or a Uint8Array')
  // A prefix is how a caller makes sure of having the right file, so one that the file does without is refused too.
  if (aadPrefix ? compareBytes(aadPrefix, bytes) !== 0 : !supplyAadPrefix && bytes.length > 0) {
    throw decryptionError(`decryption.aadPrefix does not match the file, which has ${aadPrefix ? 'another' : 'none'}`)
  }
  return bytes
}
