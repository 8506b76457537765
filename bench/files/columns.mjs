// Seeded random Arrow columns, built straight into typed arrays. A maker is a function from a length to Arrow data.
import * as arrow from 'apache-arrow'

const LETTERS = 'etaoinshrdlucmfw'
const VOCABULARY = 20_000
const ZIPF_EXPONENT = 1.2

/** Uniform in [0, 1), with 53 random bits from two xorshift128 steps. */
function seededRandom(seed) {
  const state = Uint32Array.of(0x9e3779b9 ^ seed, 0x243f6a88, 0xb7e15162, 0x85ebca6b)
  const next = () => {
    const mixed = state[0] ^ (state[0] << 11)
    state[0] = state[1]
    state[1] = state[2]
    state[2] = state[3]
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8)
    return state[3]
  }
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53
}

function filled(ArrayType, length, valueAt) {
  const array = new ArrayType(length)
  for (let index = 0; index < length; index++) array[index] = valueAt(index)
  return array
}

function bitmap(length, isSet) {
  const bits = new Uint8Array(Math.ceil(length / 8))
  for (let index = 0; index < length; index++) if (isSet(index)) bits[index >> 3] |= 1 << (index & 7)
  return bits
}

export function structOf(length, children, nullBitmap) {
  const fields = Object.entries(children).map(([name, data]) => new arrow.Field(name, data.type, true))
  return arrow.makeData({ type: new arrow.Struct(fields), length, nullBitmap, children: Object.values(children) })
}

/** `nullShare` is the chance that a number, struct, list or map is null, where its maker is given no `share`. */
export function columnMakers(nullShare) {
  const random = seededRandom(7)
  const below = bound => Math.floor(random() * bound)
  const spell = length => Array.from({ length }, () => LETTERS[below(LETTERS.length)]).join('')
  const words = [...new Set(Array.from({ length: 2 * VOCABULARY }, () => spell(3 + below(7))))]
  const zipf = () => Math.floor(Math.min(2 ** 50, (1 - random()) ** (-1 / (ZIPF_EXPONENT - 1))))
  const word = (vocabulary = VOCABULARY) => words[zipf() % vocabulary]
  const validity = (length, share = nullShare) => bitmap(length, () => random() >= share)

  const numbers = (type, valueAt, share) => length => {
    const isWide = type.ArrayType === BigInt64Array
    const data = filled(type.ArrayType, length, isWide ? index => BigInt(valueAt(index)) : valueAt)
    return arrow.makeData({ type, length, data, nullBitmap: validity(length, share) })
  }

  const strings = (textAt, share) => length => {
    const texts = Array.from({ length }, (_, index) => textAt(index))
    const valueOffsets = new Int32Array(length + 1)
    for (let index = 0; index < length; index++)
      valueOffsets[index + 1] = valueOffsets[index] + Buffer.byteLength(texts[index])
    const [data, nullBitmap] = [Buffer.from(texts.join('')), share ? validity(length, share) : undefined]
    return arrow.makeData({ type: new arrow.Utf8(), length, valueOffsets, data, nullBitmap })
  }

  /** Bytes that do not compress. */
  const blobs = countBytes => length => {
    const slots = listSlots(length, countBytes, 0)
    const size = slots.valueOffsets[length]
    const { buffer } = filled(Uint32Array, Math.ceil(size / 4), () => below(2 ** 32))
    return arrow.makeData({ ...slots, type: new arrow.Binary(), data: new Uint8Array(buffer, 0, size) })
  }

  function listSlots(length, countItems, share) {
    const nullBitmap = validity(length, share)
    const valueOffsets = new Int32Array(length + 1)
    for (let index = 0; index < length; index++) {
      const isValid = (nullBitmap[index >> 3] >> (index & 7)) & 1
      valueOffsets[index + 1] = valueOffsets[index] + (isValid ? countItems() : 0)
    }
    return { length, nullBitmap, valueOffsets }
  }

  const lists = (countItems, item, share) => length => {
    const slots = listSlots(length, countItems, share)
    const child = item(slots.valueOffsets[length])
    return arrow.makeData({ ...slots, type: new arrow.List(new arrow.Field('element', child.type, true)), child })
  }

  /** Each position in a map draws from eight keys of its own, so no key repeats. */
  const maps = (countItems, value, share) => length => {
    const slots = listSlots(length, countItems, share)
    const keys = []
    for (let index = 0; index < length; index++) {
      const count = slots.valueOffsets[index + 1] - slots.valueOffsets[index]
      for (let position = 0; position < count; position++) keys.push(words[position * 8 + below(8)])
    }
    const children = [strings(index => keys[index])(keys.length), value(keys.length)]
    const fields = [new arrow.Field('key', children[0].type, false), new arrow.Field('value', children[1].type, true)]
    const child = arrow.makeData({ type: new arrow.Struct(fields), length: keys.length, children })
    return arrow.makeData({ ...slots, type: new arrow.Map_(new arrow.Field('key_value', child.type, false)), child })
  }

  return {
    random,
    below,
    word,
    zipf,
    numbers,
    strings,
    blobs,
    lists,
    maps,
    about: mean => () => below(2 * mean + 1),
    int32: bound => numbers(new arrow.Int32(), () => below(bound)),
    int64: bound => numbers(new arrow.Int64(), () => below(bound)),
    prices: numbers(new arrow.Float64(), () => Math.round(-90_000 * Math.log((1 - random()) * (1 - random()))) / 100),
    words: vocabulary => strings(() => word(vocabulary)),
    booleans: share => length =>
      arrow.makeData({ type: new arrow.Bool(), length, data: bitmap(length, () => random() < share) }),
    structs: (fields, share) => length => {
      const children = Object.entries(fields).map(([name, make]) => [name, make(length)])
      return structOf(length, Object.fromEntries(children), validity(length, share))
    },
  }
}
