import { byteWidthOf, isVariableWidth } from '../../common/data-type.ts'
import { expand } from '../../compute/layout.ts'
import { take } from '../../compute/take.ts'
import { NULL_ID } from '../../kernels/assembly/aggregate/layout.ts'
import { fullBitmap } from '../../vectors/bitmap.ts'
import { bytesVector, fixedVector, nullVector } from '../../vectors/create.ts'
import { sliceVector } from '../../vectors/slice.ts'
import { viewAs } from '../../vectors/typed-arrays.ts'
import type { DictionaryVector, Vector } from '../../vectors/vector.ts'
import type { Key } from './bind.ts'
import { binWideDecimals, fromKeys, toKeys } from './buckets.ts'
import type { Address, Workspace } from './kernel.ts'
import { type Chunk, chunksOf, fitsWord, loadBytes, loadNulls, loadWords } from './words.ts'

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
  /** The id of each entry of `#dictionary`. */
  readonly #translation: Address
  #dictionary: Vector | undefined

  constructor(workspace: Workspace, key: Key) {
    const { kernels } = workspace
    this.#workspace = workspace
    this.#key = key
    this.#holdsWords = fitsWord(key.input.type) || fitsWord(key.type)
    this.#table = this.#holdsWords ? kernels.newWordTable() : kernels.newBytesTable()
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
    const { vector, start, count } = chunk
    const nullCount = loadNulls(workspace, chunk)
    if (nullCount === count) kernels.sequence(ids, count, NULL_ID)
    else if (vector.kind === 'dictionary') this.#internIndices(vector, start, count, ids)
    else {
      const { bucket, type, text } = this.#key
      if (bucket && !isStored && !fitsWord(vector.type)) {
        chunk = {
          vector: binWideDecimals(sliceVector(vector, start, start + count), type, bucket, text),
          start: 0,
          count,
        }
      }
      if (this.#holdsWords) {
        const words = loadWords(workspace, chunk)
        // The zeros of null slots may lie far from the values, and would keep them from indexing the table directly.
        if (nullCount > 0) kernels.setWords(words, nulls, nullCount, kernels.firstOtherWord(words, nulls, nullCount))
        if (!isStored) toKeys(kernels, words, count, chunk.vector.type, bucket)
        kernels.internWords(this.#table, words, count, ids)
      } else kernels.internBytes(this.#table, loadBytes(workspace, chunk), workspace.offsets, count, ids)
      kernels.setIds(ids, nulls, nullCount, NULL_ID)
    }
  }

  #internIndices(vector: DictionaryVector, start: number, count: number, ids: Address): void {
    const workspace = this.#workspace
    const { kernels } = workspace
    const { dictionary } = vector
    if (dictionary !== this.#dictionary && dictionary.length > vector.length * ENTRIES_PER_SLOT) {
      this.intern(
        { vector: expand(sliceVector(vector, start, start + count) as DictionaryVector), start: 0, count },
        ids,
      )
      return
    }
    const translation = kernels.reserve(this.#translation, dictionary.length * 4)
    if (dictionary !== this.#dictionary) {
      for (const entries of chunksOf(dictionary)) this.intern(entries, translation + entries.start * 4)
      this.#dictionary = dictionary
    }
    kernels.translate(workspace.write(ids, vector.indices, start * 4, (start + count) * 4), count, translation)
    kernels.setIds(ids, workspace.nulls, loadNulls(workspace, { vector, start, count }), NULL_ID)
  }

  /** A copy of the stored values that have these ids. */
  storedAt(ids: Int32Array): Vector {
    const workspace = this.#workspace
    const { kernels } = workspace
    const { bound } = this
    const { type } = this.#key
    const nulls = { validity: fullBitmap(bound), nullCount: 1 }
    nulls.validity[0] ^= 1 << NULL_ID
    if (this.#holdsWords) {
      const keys = workspace.view(kernels.wordKeys(this.#table), bound * 8)
      return take(fixedVector({ kind: 'int64' }, bound, keys, nulls), ids)
    }
    const offsets = viewAs(Int32Array, workspace.view(kernels.bytesOffsets(this.#table), (bound + 1) * 4))
    const data = workspace.view(kernels.bytesData(this.#table), offsets[bound])
    if (isVariableWidth(type)) return take(bytesVector(type, offsets, data, nulls), ids)
    const values = new Uint8Array(bound * byteWidthOf(type))
    values.set(data, byteWidthOf(type))
    return take(fixedVector(type, bound, values, nulls), ids)
  }

  /** The values that have these ids, in the key's type. */
  valuesAt(ids: Int32Array): Vector {
    const { type, bucket, text } = this.#key
    if (type.kind === 'null') return nullVector(ids.length)
    const stored = this.storedAt(ids)
    return this.#holdsWords ? fromKeys(stored, type, bucket, text) : stored
  }
}
