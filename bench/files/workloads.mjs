// The tables that the suites read: for each, its rows at scale 1 and its columns, from the makers of columns.mjs.
import * as arrow from 'apache-arrow'
import { FIELD_TABLES } from './field-tables.mjs'

const NEVER_NULL = 0
const sequence = make => make.numbers(new arrow.Int64(), index => index, NEVER_NULL)
const items = make =>
  make.lists(make.about(4), make.structs({ id: make.int64(2 ** 32), price: make.prices, tag: make.words(200) }))

function risingTimestamps(make) {
  let now = 1_700_000_000_000_000
  const next = () => {
    now += make.below(2_000_000)
    return now
  }
  return make.numbers(new arrow.TimestampMicrosecond('UTC'), next, NEVER_NULL)
}

/** The eight files of one shape each. */
export const WORKLOADS = {
  struct: {
    rows: 3_000_000,
    columns: make => ({ s: make.structs({ a: make.int32(1000), b: make.int64(2 ** 40), c: make.prices }) }),
  },
  list_int: { rows: 2_000_000, columns: make => ({ l: make.lists(make.about(5), make.int32(50_000)) }) },
  list_struct: { rows: 1_000_000, columns: make => ({ items: items(make) }) },
  map: { rows: 1_000_000, columns: make => ({ m: make.maps(make.about(4), make.int64(1_000_000)) }) },
  deep: {
    rows: 500_000,
    columns(make) {
      const span = make.structs({ start: make.int32(4096), labels: make.lists(make.about(2), make.words(500)) })
      return { d: make.lists(make.about(2), make.lists(make.about(2), span)) }
    },
  },
  text: {
    rows: 300_000,
    columns(make) {
      const content = make.strings(() => Array.from({ length: make.below(25) }, () => make.word()).join(' '))
      return { messages: make.lists(make.about(2), make.structs({ role: make.words(3), content })) }
    },
  },
  embedding: {
    rows: 25_000,
    columns(make) {
      const normal = () => Math.sqrt(-2 * Math.log(1 - make.random())) * Math.cos(2 * Math.PI * make.random())
      return { v: make.lists(() => 384, make.numbers(new arrow.Float32(), normal, NEVER_NULL), NEVER_NULL) }
    },
  },
  flat: {
    rows: 2_000_000,
    columns: make => ({
      id: sequence(make),
      at: risingTimestamps(make),
      zone: make.int32(265),
      riders: make.int32(6),
      fare: make.prices,
      paid: make.booleans(0.7),
      vendor: make.words(12),
    }),
  },
}

export const TABLES = {
  ...WORKLOADS,
  ...FIELD_TABLES,
  fields: {
    rows: 3_000_000,
    columns: make => ({
      s: make.structs({
        int8: make.numbers(new arrow.Int8(), () => make.below(2 ** 7)),
        int16: make.numbers(new arrow.Int16(), () => make.below(2 ** 15)),
        int32: make.int32(2 ** 31),
        int64: make.int64(2 ** 53),
        float: make.numbers(new arrow.Float32(), make.random),
        double: make.numbers(new arrow.Float64(), make.random),
      }),
    }),
  },
  orders: {
    rows: 1_000_000,
    columns: make => ({ head: make.structs({ id: sequence(make), zone: make.int32(265) }), items: items(make) }),
  },
  wide: {
    rows: 2000,
    columns: (make, { width }) =>
      Object.fromEntries(Array.from({ length: width }, (_, at) => [`c${at}`, make.int32(1e6)])),
  },
}
