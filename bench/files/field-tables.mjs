// Ten data sets with the schemas, codecs and row-group sizes that common publishers give theirs. The values are made up.
import * as arrow from 'apache-arrow'

/** Makers of the kinds of column that these share. `share` is the chance of a null, and is 0 unless given. */
function publishedColumns(make) {
  const { below, random } = make
  const between = (least, most) => () => least + below(most - least + 1)
  const word = vocabulary => {
    const chosen = make.word(vocabulary)
    return chosen.startsWith('mf') ? `${chosen}é` : chosen
  }
  const hexDigits = () =>
    below(2 ** 32)
      .toString(16)
      .padStart(8, '0')
  const amount = mean => Math.round(-50 * mean * Math.log((1 - random()) * (1 - random()))) / 100
  return {
    ...make,
    between,
    ids: make.strings(() => hexDigits() + hexDigits() + hexDigits() + hexDigits()),
    words: (vocabulary, share) => make.strings(() => word(vocabulary), share),
    text(least, most, share) {
      const countWords = between(least, most)
      return make.strings(() => Array.from({ length: countWords() }, () => word()).join(' '), share)
    },
    int32: (bound, share) => make.numbers(new arrow.Int32(), () => below(bound), share),
    int64: (bound, share) => make.numbers(new arrow.Int64(), () => below(bound), share),
    money: (mean, share) => make.numbers(new arrow.Float64(), () => amount(mean), share),
    list: (least, most, item, share) => make.lists(between(least, most), item, share),
    rising(type, start, step) {
      let value = start
      return make.numbers(type, () => (value += step()))
    },
  }
}

const timestamps = (make, step) => make.rising(new arrow.TimestampMicrosecond(), 1.75e15, () => make.below(step))
const each = (names, makerOf) => Object.fromEntries(names.map((name, index) => [name, makerOf(index)]))

function chat({ ids, words, text, money, list, structs }) {
  const turn = structs({ role: words(3), content: text(5, 120) })
  return { id: ids, source: words(20), messages: list(2, 6, turn), score: money(5) }
}

function tokens({ between, lists, numbers, zipf }) {
  // A row's three lists have one length, and its labels are its tokens.
  const [lengths, drawn, drawLength] = [[], [], between(50, 500)]
  const token = index => (drawn[index] ??= zipf() % 50_000)
  const column = (type, valueAt) => {
    let row = 0
    return lists(() => (lengths[row++] ??= drawLength()), numbers(type, valueAt))
  }
  return {
    input_ids: column(new arrow.Int32(), token),
    attention_mask: column(new arrow.Int8(), () => 1),
    labels: column(new arrow.Int64(), token),
  }
}

function images({ between, blobs, ids, int64, list, money, numbers, random, structs }) {
  const bbox = list(4, 4, numbers(new arrow.Float32(), random))
  return {
    image: structs({ bytes: blobs(between(1500, 4500)), path: ids }),
    label: int64(100),
    objects: list(0, 12, structs({ category: int64(80), area: money(900), bbox })),
  }
}

function places({ between, blobs, ids, int32, list, maps, money, random, rising, structs, text, words }) {
  const coordinate = limit => rising(new arrow.Float32(), -limit, () => (random() * limit) / 75_000)
  const links = share => list(1, 2, text(1, 3), share)
  const rule = structs({ variant: words(4), language: words(40, 0.5), value: text(1, 3) })
  const source = structs({ dataset: words(4), record_id: ids, update_time: words(30), confidence: money(1, 0.6) })
  const address = structs({
    freeform: text(2, 4),
    locality: words(3000),
    postcode: words(9000, 0.2),
    country: words(60),
  })
  return {
    id: ids,
    geometry: blobs(() => 21),
    bbox: structs(each(['xmin', 'xmax', 'ymin', 'ymax'], index => coordinate(index < 2 ? 180 : 80))),
    version: int32(3),
    sources: list(1, 2, source),
    names: structs({
      primary: text(1, 4),
      common: maps(between(1, 3), text(1, 3), 0.95),
      rules: list(1, 2, rule, 0.9),
    }),
    categories: structs({ primary: words(2000), alternate: list(1, 3, words(2000), 0.3) }, 0.1),
    confidence: money(1),
    websites: links(0.5),
    socials: links(0.4),
    emails: links(0.98),
    brand: structs({ wikidata: words(500), name: text(1, 2) }, 0.93),
    addresses: list(1, 1, address, 0.02),
  }
}

function events(make) {
  const { int64, list, money, structs, words } = make
  const value = structs({ string_value: words(5000, 0.4), int_value: int64(1e6, 0.6), double_value: money(30, 0.95) })
  const web = structs({ browser: words(12), host: words(5) }, 0.3)
  return {
    at: timestamps(make, 200_000),
    name: words(25),
    user: int64(100_000),
    params: list(2, 12, structs({ key: words(40), value })),
    device: structs({ category: words(3), os: words(8), language: words(50, 0.1), web }),
    geo: structs({ country: words(120), city: words(4000, 0.15) }),
    items: list(0, 2, structs({ id: words(4000), price: money(40), quantity: int64(5) }), 0.6),
  }
}

function trips(make) {
  const { below, int32, int64, money, numbers, words } = make
  const fee = numbers(new arrow.Float64(), () => [0, 0.5][below(10)] ?? 2.5)
  return {
    vendor: int32(3),
    ...each(['pickup', 'dropoff'], () => timestamps(make, 2_000_000)),
    flag: words(2, 0.04),
    ...each(['riders', 'rate', 'origin', 'destination', 'payment'], index => int64([6, 6, 265, 265, 5][index], 0.04)),
    ...each(['distance', 'fare', 'tip', 'total'], index => money([3, 18, 3, 27][index])),
    ...each(['extra', 'tax', 'tolls', 'surcharge', 'airport'], () => fee),
  }
}

function lines({ int32, int64, money, random, rising, text, words }) {
  return {
    order: rising(new arrow.Int64(), 0, () => Number(random() < 0.25)),
    part: int64(200_000),
    quantity: int64(50),
    price: money(38_000),
    discount: int64(11),
    day: int32(2500),
    flag: words(3),
    mode: words(7),
    note: text(2, 7),
  }
}

const LINES_AS_PUBLISHED = `"order", part, quantity::DECIMAL(15, 2) AS quantity, price::DECIMAL(15, 2) AS price,
  (discount / 100)::DECIMAL(15, 2) AS discount, DATE '2019-01-01' + day AS shipped, DATE '2019-01-15' + day AS received,
  flag, mode, note`

function features({ int32, money, words }) {
  const names = Array.from({ length: 1000 }, (_, index) => `f${index}`)
  return each(names, index => (index % 10 === 0 ? words(30, 0.2) : index % 3 === 0 ? int32(100, 0.2) : money(2, 0.2)))
}

const table = (columns, rows, layout) => ({
  rows,
  columns: make => columns(publishedColumns(make)),
  layout: { nullShare: 0, ...layout },
})

/** `layout` is the part of a recipe for write.mjs that belongs to the data set. */
export const FIELD_TABLES = {
  chat: table(chat, 40_000, { rowGroupRows: 1000 }),
  tokens: table(tokens, 30_000, { rowGroupRows: 1000 }),
  images: table(images, 12_000, { rowGroupRows: 100 }),
  places: table(places, 300_000, { rowGroupRows: 20_000, codec: 'zstd' }),
  events: table(events, 500_000, { rowGroupRows: 125_000, codec: 'zstd' }),
  firehose: table(events, 150_000, { rowGroupRows: 250, fileRows: 250 }),
  trips: table(trips, 1_500_000, { rowGroupRows: 2 ** 20, codec: 'zstd' }),
  lines: table(lines, 1_000_000, { select: LINES_AS_PUBLISHED }),
  features: table(features, 12_000, { rowGroupRows: 2000 }),
  small: table(events, 12_000, { rowGroupRows: 125_000, codec: 'zstd' }),
}
