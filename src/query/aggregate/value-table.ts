import { byteWidthOf, isVariableWidth } from '../../common/data-type.ts'
import { expand } from '../../compute/layout.ts'
import { take } from '../../compute/take.ts'
import { NULL_ID } from '../../kernels/assembly/aggregate/layout.ts'
import { fullBitmap, nullsFrom } from '../../vectors/bitmap.ts'
import { bytesVector, fixedVector, type Nulls, nullVector } from '../../vectors/create.ts'
import { derive } from '../../vectors/parts.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import type { DictionaryVector, Vector } from '../../vectors/vector.ts'
import type { Key } from './bind.ts'
import { binWideDecimals, fromKeys, toKeys } from './buckets.ts'
import type { Address, Workspace } from './kernel.ts'
import { type Chunk, chunksOf, fitsWord, loadBytes, loadIndices, loadNulls, loadWords, vectorOfChunk } from './words.ts'

/** A dictionary with more entries than this for each slot that uses it is not worth looking up whole. */
const ENTRIES_PER_SLOT = 4

/**
 * Gives each distinct value of one key an id. Null has NULL_ID, whether or not it occurs. Values are kept in their
 * stored form: numbers as int64 keys, and others as they are.
 */
export class ValueTable {
  readonly #workspace: Workspace
  readonly #key: Key
  readonly #holdsWords: boolean
  readonly #table: Address
  readonly #shortBytes: Address
  /** The id of each entry of `#dictionary`. */
  readonly #translation: Address
  #dictionary: Vector | undefined

  constructor(workspace: Workspace, key: Key) {
    const { kernels } = workspace
    this.#workspace = workspace
    this.#key = key
    this.#holdsWords = fitsWord(key.input.type) || fitsWord(key.type)
    this.#table = this.#holdsWords ? kernels.newWordTable(false) : kernels.newBytesTable()
    this.#shortBytes = this.#holdsWords ? 0 : kernels.newShortBytes(this.#table)
    this.#translation = kernels.newBlock(true)
  }

  /** One more than the greatest id. */
  get bound(): number {
    const { kernels } = this.#workspace
    return this.#holdsWords ? kernels.wordCount(this.#table) : kernels.bytesCount(this.#table)
  }

  /** Writes the id of each slot to `ids`. `isStored` is for the values of another table. */
  intern(chunk: Chunk, ids: Address, isStored = false): void {
    const workspace = this.#workspace
    const { kernels, nulls } = workspace
    const { vector, count } = chunk
    const { bucket, type, text } = this.#key
    if (vector.kind === 'dictionary' && vector.dictionary !== this.#dictionary) {
      if (vector.dictionary.length <= vector.length * ENTRIES_PER_SLOT) this.#translate(vector.dictionary)
      else chunk = { vector: expand(vectorOfChunk(workspace, chunk) as DictionaryVector), start: 0, count }
    } else if (bucket && !isStored && !fitsWord(vector.type)) {
      chunk = { vector: binWideDecimals(vectorOfChunk(workspace, chunk), type, bucket, text), start: 0, count }
    }
    const nullCount = loadNulls(workspace, chunk)
    if (nullCount === count) kernels.sequence(ids, count, NULL_ID)
    else if (chunk.vector.kind === 'dictionary') {
      loadIndices(workspace, chunk, ids)
      kernels.translate(ids, count, kernels.reserve(this.#translation, 0))
    } else if (this.#holdsWords) {
      const words = loadWords(workspace, chunk)
      // The zeros of null slots may lie far from the values, and would keep them from indexing the table directly.
      if (nullCount > 0) kernels.setWords(words, nulls, nullCount, kernels.firstOtherWord(words, nulls, nullCount))
      if (!isStored) toKeys(kernels, words, count, chunk.vector.type, bucket)
      kernels.internWords(this.#table, words, count, ids)
    } else {
      const indices = chunk.picks?.address ?? workspace.everySlot
      kernels.internShortBytes(this.#shortBytes, loadBytes(workspace, chunk), workspace.offsets, indices, count, ids)
    }
    kernels.setIds(ids, nulls, nullCount, NULL_ID)
  }

  #translate(dictionary: Vector): void {
    const translation = this.#workspace.kernels.reserve(this.#translation, dictionary.length * 4)
    for (const entries of chunksOf(dictionary)) this.intern(entries, translation + entries.start * 4)
    this.#dictionary = dictionary
  }

  /** A copy of the stored values that have these ids. */
  storedAt(ids: Int32Array): Vector {
    const workspace = this.#workspace
    const { kernels } = workspace
    const { bound } = this
    const { type } = this.#key
    const nulls = nullsAmong(ids)
    if (this.#holdsWords) {
      return fixedVector({ kind: 'int64' }, ids.length, workspace.gather(kernels.wordKeys(this.#table), 8, ids), nulls)
    }
    const offsets = viewAs(Int32Array, workspace.view(kernels.bytesOffsets(this.#table), (bound + 1) * 4))
    const data = workspace.view(kernels.bytesData(this.#table), offsets[bound])
    if (isVariableWidth(type)) return derive(take(bytesVector(type, offsets, data), ids), { ...nulls })
    const values = new Uint8Array(bound * byteWidthOf(type))
    values.set(data, byteWidthOf(type))
    return derive(take(fixedVector(type, bound, values), ids), { ...nulls })
  }

  /** The values that have these ids, in the key's type. */
  valuesAt(ids: Int32Array): Vector {
    const { type, bucket, text } = this.#key
    if (type.kind === 'null') return nullVector(ids.length)
    const stored = this.storedAt(ids)
    return this.#holdsWords ? fromKeys(stored, type, bucket, text) : stored
  }
}

function nullsAmong(ids: Int32Array): Nulls | undefined {
  let slot = ids.indexOf(NULL_ID)
  if (slot < 0) return undefined
  const validity = fullBitmap(ids.length)
  for (; slot >= 0; slot = ids.indexOf(NULL_ID, slot + 1)) validity[slot >>> 3] ^= 1 << (slot & 7)
  return nullsFrom(validity, ids.length)
}
