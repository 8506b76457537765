// A 64-bit digest of the values and the structure of a result, in row order. It comes out the same from row objects and
// from columns, however they are cut into batches. A map counts as a list of { key, value }, since Polars gives it so,
// and timestamps count to the millisecond, since some readers give them as Dates.

const [NULL, BOOLEAN, NUMBER, INT64, BYTES, LIST, STRUCT] = [1, 2, 3, 4, 5, 6, 7]
const TICKS_PER_MILLISECOND = { ms: 1n, us: 1000n, ns: 1000000n }
const MILLISECONDS_PER_DAY = 86_400_000
/** A result's first rows count whatever the stride. */
const LEADING_ROWS = 1000

const words = new Int32Array(2)
const asFloat = new Float64Array(words.buffer)
const asInteger = new BigInt64Array(words.buffer)
const encoder = new TextEncoder()
const isSet = (bitmap, index) => (bitmap[index >> 3] >> (index & 7)) & 1

/** How a timestamp is compared: rounded down, as a Date is. */
export function millisecondsOf(ticks, unit) {
  const divisor = TICKS_PER_MILLISECOND[unit]
  return Number(ticks / divisor - (ticks % divisor < 0n ? 1n : 0n))
}

/** How a decimal is compared: unscaled, and rounded where a reader that gives floats cannot be exact. */
export const decimalValue = unscaled => (Math.abs(unscaled) < 2 ** 50 ? unscaled + 0 : Math.fround(unscaled))
/** How a time of day is compared. */
export const microsecondsOf = (ticks, unit) => Number((BigInt(ticks) * 1000n) / TICKS_PER_MILLISECOND[unit])

export const bytesOf = array => new Uint8Array(array.buffer, array.byteOffset, array.byteLength)

/** A little-endian two's complement integer. */
function signedInteger(bytes, start, width) {
  let value = 0n
  for (let at = start + width - 1; at >= start; at--) value = (value << 8n) | BigInt(bytes[at])
  return BigInt.asIntN(8 * width, value)
}

/** A struct as [name, value] pairs. An object would put names such as "1" first. */
export class Struct extends Map {}

export class Digest {
  /** One row in this many counts, beside the number of rows. Digesting them all takes far longer than reading them. */
  static stride = 1
  #rows = 0
  #state = Int32Array.of(0x243f6a88, 0x13198a2e)

  toString() {
    const hash = Array.from(this.#state, word => (word >>> 0).toString(16).padStart(8, '0')).join('')
    return `${hash} (${this.#rows} rows)`
  }

  /** `unwrap` turns a reader's own wrapper objects into plain values. */
  addRows(rows, unwrap) {
    return this.addRowsAt(rows.length, index => rows[index], unwrap)
  }

  /** The same for rows that are made only if they count. */
  addRowsAt(count, rowAt, unwrap) {
    return this.#addSample(count, index => this.#addValue(rowAt(index), unwrap))
  }

  /**
   * `columns` are [name, column] pairs in Arrow's layout. A column is { kind, validity?, values?, unit?, width?,
   * offsets?, data?, child?, fields? }, as readers/intarsia.mjs and readers/arrow.mjs make them.
   */
  addColumns(columns, numRows) {
    return this.#addSample(numRows, this.#adderOf({ kind: 'struct', fields: columns }))
  }

  #addSample(count, addRow) {
    for (let index = 0; index < count; index++, this.#rows++) {
      if (this.#rows < LEADING_ROWS || this.#rows % Digest.stride === 0) addRow(index)
    }
    return this
  }

  #mix(word) {
    const state = this.#state
    const low = Math.imul(state[0] ^ word, 0x9e3779b1)
    state[0] = low ^ (low >>> 15)
    state[1] = Math.imul(state[1], 0x85ebca6b) + state[0]
  }

  #open(tag, count) {
    this.#mix(count * 8 + tag)
  }

  #addWords(tag) {
    this.#mix(tag)
    this.#mix(words[0])
    this.#mix(words[1])
  }

  #addNumber(value) {
    asFloat[0] = Number.isNaN(value) ? Number.NaN : value
    this.#addWords(NUMBER)
  }

  #addInteger(value) {
    asInteger[0] = value
    this.#addWords(INT64)
  }

  #addBytes(bytes, start, end) {
    this.#open(BYTES, end - start)
    for (let at = start; at < end; at++) this.#mix(bytes[at])
  }

  #addString(text) {
    let seen = 0
    for (let at = 0; at < text.length; at++) seen |= text.charCodeAt(at)
    if (seen > 127) return this.#addValue(encoder.encode(text))
    this.#open(BYTES, text.length)
    for (let at = 0; at < text.length; at++) this.#mix(text.charCodeAt(at))
  }

  #addValue(given, unwrap) {
    if (given === null || given === undefined) return this.#mix(NULL)
    if (typeof given === 'number') return this.#addNumber(given)
    if (typeof given === 'bigint') return this.#addInteger(given)
    if (typeof given === 'string') return this.#addString(given)
    if (typeof given === 'boolean') return this.#open(BOOLEAN, Number(given))
    const value = unwrap ? unwrap(given) : given
    if (typeof value !== 'object') return this.#addValue(value)
    if (value instanceof Date) return this.#addNumber(value.getTime())
    if (value instanceof Uint8Array) return this.#addBytes(value, 0, value.length)
    if (Array.isArray(value) || ArrayBuffer.isView(value)) {
      this.#open(LIST, value.length)
      for (const item of value) this.#addValue(item, unwrap)
    } else if (value instanceof Map && !(value instanceof Struct)) {
      this.#addValue(
        Array.from(value, ([key, item]) => ({ key, value: item })),
        unwrap,
      )
    } else {
      const fields = value instanceof Struct ? [...value] : Object.entries(value)
      this.#open(STRUCT, fields.length)
      for (const [name, field] of fields) {
        this.#addString(name)
        this.#addValue(field, unwrap)
      }
    }
  }

  #adderOf(column) {
    const add = this.#validAdderOf(column)
    const { validity } = column
    return validity ? index => (isSet(validity, index) ? add(index) : this.#mix(NULL)) : add
  }

  #validAdderOf(column) {
    const { kind, values, offsets, data } = column
    switch (kind) {
      case 'struct': {
        const fields = column.fields.map(([name, field]) => ({ name, add: this.#adderOf(field) }))
        return index => {
          this.#open(STRUCT, fields.length)
          for (const field of fields) {
            this.#addString(field.name)
            field.add(index)
          }
        }
      }
      case 'list': {
        const addItem = this.#adderOf(column.child)
        return index => {
          this.#open(LIST, offsets[index + 1] - offsets[index])
          for (let item = offsets[index]; item < offsets[index + 1]; item++) addItem(item)
        }
      }
      case 'bytes':
        return index => this.#addBytes(data, offsets[index], offsets[index + 1])
      case 'boolean':
        return index => this.#open(BOOLEAN, isSet(values, index))
      case 'timestamp':
        return index => this.#addNumber(millisecondsOf(values[index], column.unit))
      case 'time':
        return index => this.#addNumber(microsecondsOf(values[index], column.unit))
      case 'decimal':
        return index => this.#addNumber(decimalValue(Number(signedInteger(data, index * column.width, column.width))))
      case 'fixedBytes':
        return index => this.#addBytes(data, index * column.width, (index + 1) * column.width)
      case 'date':
        return index => this.#addNumber(values[index] * MILLISECONDS_PER_DAY)
      case 'number':
        return typeof values[0] === 'bigint'
          ? index => this.#addInteger(values[index])
          : index => this.#addNumber(values[index])
      case 'boxed':
        return index => this.#addValue(column.get(index))
      default:
        throw new Error(`Values of kind ${kind} cannot be compared between readers; run with --no-verify`)
    }
  }
}
