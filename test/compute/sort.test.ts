import { expect, test } from 'vitest'
import { sortIndices } from '../../src/compute/sort.ts'
import { bytesVector, fixedVector } from '../../src/vectors/create.ts'
import { Random } from '../fuzz/random.ts'

/** Enough for ranges to be divided, and for digits to be read ahead. */
const LENGTH = 70_000
const random = new Random(1, 0)
const many = make => Array.from({ length: LENGTH }, make)

const doubles = many(() => (random.oneIn(50) ? -1e9 : 1) * (random.below(3000) / 100 + random.below(3) * 1e-12))
const longs = many(() => (BigInt(random.below(3)) - 1n) * 2n ** 32n + BigInt(random.below(2 ** 16)) * 65_521n)
const texts = many(() => `same${random.below(40_000).toString(3)}`)
const offsets = new Int32Array(LENGTH + 1)
for (const [i, text] of texts.entries()) offsets[i + 1] = offsets[i] + text.length
const COLUMNS = {
  doubles: [doubles, fixedVector({ kind: 'float64' }, LENGTH, Float64Array.from(doubles))],
  longs: [longs, fixedVector({ kind: 'int64' }, LENGTH, BigInt64Array.from(longs))],
  texts: [texts, bytesVector({ kind: 'string' }, offsets, new TextEncoder().encode(texts.join('')))],
}

test.each([[['doubles', 'longs']], [['longs']], [['texts', 'doubles']]])('many rows are sorted by %j', names => {
  const columns = names.map((name, i) => ({ vector: COLUMNS[name][1], descending: i === 1, nullsFirst: false }))
  const [first, second = []] = names.map(name => COLUMNS[name][0])
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0)
  const expected = Int32Array.from(
    many((_, i) => i).sort((a, b) => compare(first[a], first[b]) || compare(second[b], second[a])),
  )
  for (const [from, limit] of [
    [0, LENGTH],
    [0, 30],
    [900, 930],
    [40_000, 40_050],
    [20_000, 60_000],
    [LENGTH - 1, LENGTH],
  ]) {
    const sorted = sortIndices(columns, LENGTH, limit, { from })
    expect(sorted.subarray(from).join()).toBe(expected.subarray(from, limit).join())
    expect(sorted.slice(0, from).sort().join()).toBe(expected.slice(0, from).sort().join())
  }
})
