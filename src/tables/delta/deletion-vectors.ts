// The `deletionVector` of an `add` action: where its rows are kept.
import { corrupt, ParquetError } from '../../common/errors.ts'
import { percentDecode } from '../../io/percent.ts'
import type { RunContext } from '../../scan/provider.ts'
import { FRAME_BYTES, fetchDeletionVector, parseDeletionVector } from '../encodings/deletion-vector.ts'
import { expectCount, expectText, type JsonObject } from '../encodings/json.ts'
import { constantOf } from '../rows/constants.ts'
import type { PackedRanges } from '../rows/packed-ranges.ts'
import type { TableRequest } from '../table.ts'

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const UUID_CHARACTERS = 20

export async function readDeletionVector(
  descriptor: JsonObject,
  { folder, limits }: TableRequest,
  context: RunContext,
): Promise<PackedRanges> {
  const { storageType } = descriptor
  const text = expectText(descriptor.pathOrInlineDv, 'pathOrInlineDv')
  const size = expectCount(descriptor.sizeInBytes, "A deletion vector's size")
  const cardinality = expectCount(descriptor.cardinality, "A deletion vector's cardinality")
  if (storageType === 'i') return parseDeletionVector(decodeZ85(text).subarray(0, size), cardinality, limits)
  if (storageType !== 'u' && storageType !== 'p') {
    throw new ParquetError('UNSUPPORTED', `Deletion vectors of the storage type "${storageType}" are not supported`)
  }
  const source = folder.sharedFile(storageType === 'p' ? percentDecode(text) : relativePath(text))
  // The file's first byte is its format's version.
  const offset = expectCount(descriptor.offset ?? 1, "A deletion vector's offset")
  return fetchDeletionVector({ source, offset, length: size + FRAME_BYTES, cardinality }, limits, context)
}

/** The text is a folder, which may be empty, and then a UUID. */
function relativePath(text: string): string {
  const hex = constantOf(decodeZ85(text.slice(-UUID_CHARACTERS))) as string
  const name = `deletion_vector_${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}.bin`
  return text.length > UUID_CHARACTERS ? `${text.slice(0, -UUID_CHARACTERS)}/${name}` : name
}

function decodeZ85(text: string): Uint8Array {
  const view = new DataView(new ArrayBuffer(Math.ceil(text.length / 5) * 4))
  for (let at = 0; at < text.length; at += 5) {
    let word = 0
    for (let i = at; i < at + 5; i++) {
      const digit = i < text.length ? Z85.indexOf(text[i]) : -1
      if (digit < 0) throw corrupt('A deletion vector is not valid Z85 text')
      word = word * 85 + digit
    }
    view.setUint32((at / 5) * 4, word)
  }
  return new Uint8Array(view.buffer)
}
