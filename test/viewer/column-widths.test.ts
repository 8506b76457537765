import { expect, test } from 'vitest'
import { ColumnWidths } from '../../src/viewer/page/column-widths.ts'
import { distinctFrom } from '../../src/viewer/page/names.ts'

/** With characters of 10 pixels, a column is 26 pixels wider than its text. */
function laidOut(lengths, available) {
  const widths = new ColumnWidths(
    lengths.map(() => ({ name: 'c', type: 't' })),
    10,
  )
  for (const [i, length] of lengths.entries()) widths.fit(i, [{ tokens: [['text', 'x'.repeat(length)]], children: 0 }])
  widths.layOut(available)
  return widths
}

test.each([
  ['takes the room that is spare', 1000, 1000],
  ['gives way so that the table fits', 500, 500],
  ['keeps its width if the table cannot fit', 300, 592],
])('a long column %s', (_, available, end) => {
  expect(laidOut([10, 160], available).edges).toEqual([0, 126, end])
})

test('scrolling to a column stops at an edge, which can be reached', () => {
  const widths = laidOut([10, 10, 10, 10], 300)
  expect([0, 1, 2, 3].map(column => widths.scrollToShow(column, 0))).toEqual([0, 0, 126, 252])
  expect(widths.scrollToShow(1, 252)).toBe(126)
  expect(widths.scrollWidth).toBe(252 + 300)
  expect(widths.within(130, 260)).toEqual([1, 2])
})

test('a name is divided at the word in which it leaves the most alike', () => {
  const names = [
    'id',
    'ids',
    'customer_address_city',
    'customer_address_country',
    'customer_name',
    'sensorReadingMax12',
    'sensorReadingMax13',
  ]
  const ends = distinctFrom(names).map((start, i) => names[i].slice(start))
  expect(ends).toEqual(['id', 'ids', 'city', 'country', 'name', 'Max12', 'Max13'])
})
