import { corrupt } from '../../common/errors.ts'
import { ByteInput } from './byte-input.ts'
import { HybridDecoder } from './runs.ts'
import { ValueDecoder } from './value-decoder.ts'

export interface Dictionary {
  readonly size: number
  readonly bytes: Uint8Array
  /** Points `value` at an entry. */
  find(key: number, value: ValueDecoder): void
}

export function booleanDictionary(page: Uint8Array, size: number): Dictionary {
  const input = new ByteInput(page, 'dictionary entries')
  input.advance(Math.ceil(size / 8))
  const find = (key: number, value: ValueDecoder): void => {
    value.start = input.bitsAt(key, 1)
    value.end = value.start + 1
  }
  return { size, bytes: Uint8Array.of(0, 1), find }
}

export function fixedWidthDictionary(page: Uint8Array, size: number, width: number): Dictionary {
  const find = (key: number, value: ValueDecoder): void => {
    value.start = key * width
    value.end = value.start + width
  }
  return { size, bytes: new ByteInput(page, 'dictionary entries').take(size * width), find }
}

export function byteArrayDictionary(page: Uint8Array, size: number): Dictionary {
  if (size * 4 > page.length) throw corrupt(`A dictionary of ${page.length} bytes cannot hold ${size} entries`)
  const input = new ByteInput(page, 'dictionary entries')
  const bounds = new Uint32Array(size + 1)
  for (let key = 0; key < size; key++) {
    input.advance(input.uint(4))
    bounds[key + 1] = input.at
  }
  const find = (key: number, value: ValueDecoder): void => {
    value.start = bounds[key] + 4
    value.end = bounds[key + 1]
  }
  return { size, bytes: page, find }
}

export class DictionaryDecoder extends ValueDecoder {
  readonly #dictionary: Dictionary
  readonly #keys: HybridDecoder

  constructor(section: Uint8Array, dictionary: Dictionary) {
    super(dictionary.bytes)
    const input = new ByteInput(section, 'dictionary keys')
    this.#dictionary = dictionary
    this.#keys = new HybridDecoder(input, input.uint(1))
  }

  next(): void {
    const key = this.#keys.next()
    const { size } = this.#dictionary
    if (key >= size) throw corrupt(`Dictionary key ${key} is outside a dictionary of ${size} entries`)
    this.#dictionary.find(key, this)
  }
}
