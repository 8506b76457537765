import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { rebaseDay } from '../../src/dataset/julian-days.ts'
import { col, open } from '../../src/index.ts'
import { legacyCalendarOf } from '../../src/schema/legacy-calendar.ts'

const DAY = 86_400_000
const HOUR = 3_600_000
/** The wall-clock readings that fixtures/make-legacy-calendar.py had Spark write. */
const MOMENTS = [
  '0001-01-01T00:00:00',
  '0100-02-28T23:30:00',
  '0100-03-01T00:30:00',
  '1000-06-15T12:34:56.789',
  '1582-10-04T23:59:59',
  '1582-10-15T06:00:00',
  '1850-01-01T08:00:00',
  '1969-12-31T23:00:00',
  '2024-02-29T10:00:00',
].map(moment => Date.parse(`${moment}Z`))
const dayOf = moment => new Date(Math.floor(moment / DAY) * DAY)
const fixture = (name, options) =>
  open(readFileSync(new URL(`../../fixtures/legacy-calendar/${name}.parquet`, import.meta.url)), options)

test('every Julian day keeps its year, month and day', () => {
  const wrong = []
  const label = new Date(0)
  let day = -141_428
  for (let year = 1582; year >= -420; year--) {
    const lengths = [31, year % 4 === 0 ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, year === 1582 ? 4 : 31, 30, 31]
    for (let month = year === 1582 ? 9 : 11; month >= 0; month--) {
      for (let date = lengths[month]; date >= 1; date--, day--) {
        if (rebaseDay(day) !== label.setUTCFullYear(year, month, date) / DAY) wrong.push(day)
      }
    }
  }
  expect(wrong).toEqual([])
  expect(rebaseDay(-141_427)).toBe(-141_427)
})

test.each([
  ['2.4.8', [], [true, true]],
  ['3.0.1', [], [false, true]],
  ['3.1.0', [], [false, false]],
  ['3.5.1', ['legacyDateTime'], [true, false]],
  ['3.5.1', ['legacyINT96'], [false, true]],
  [undefined, [], [false, false]],
])('Spark %s with %j: dates and INT96 are legacy: %j', (version, keys, expected) => {
  const keyValues = new Map(
    [['version', version], ...keys.map(key => [key, ''])].map(([key, value]) => [`org.apache.spark.${key}`, value]),
  )
  const calendars = [
    legacyCalendarOf({ keyValues }, { kind: 'date' }, 'INT32'),
    legacyCalendarOf({ keyValues }, { kind: 'timestamp', unit: 'us', utc: false }, 'INT96'),
  ]
  expect(calendars.map(Boolean)).toEqual(expected)
})

describe.each([
  ['utc-micros', 0],
  ['utc-int96', 0],
  ['gmt-offset-millis', 5.5],
  ['etc-offset-micros', -5],
  ['bare-offset-micros', 5.5],
  ['corrected', 0],
])('%s', (name, hoursEast) => {
  const expected = MOMENTS.map((moment, id) => ({
    id,
    day: dayOf(moment),
    instant: new Date(moment - hoursEast * HOUR),
    wall: new Date(moment),
    nested: { days: [dayOf(moment), null], byDay: [[dayOf(moment), id]] },
  }))

  test.each([{}, { engine: 'row' }, { dictionaries: 'keep', structLayout: 'compact', batchRows: 2 }])(
    'reads with %j',
    async options => {
      expect(await (await fixture(name)).scan(options).toRows({ maps: 'entries' })).toEqual(expected)
    },
  )

  test('pruning loses no row', async () => {
    const dataset = await fixture(name)
    for (const column of ['day', 'instant']) {
      for (const { id, [column]: value } of expected) {
        const counts = ['lt', 'eq', 'gte'].map(test => dataset.scan({ where: col(column)[test](value) }).count())
        expect(await Promise.all(counts)).toEqual([id, 1, expected.length - id])
      }
    }
  })
})

describe('in a zone with a history', () => {
  test.each(['vectorized', 'row'])('only old timestamps are refused by the %s engine', async engine => {
    const dataset = await fixture('oslo-micros')
    await expect(dataset.scan({ engine }).toRows()).rejects.toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringMatching(/before 1900.*Europe\/Oslo.*rebaseLegacyDates/),
      location: { path: ['instant'], rowGroup: 0 },
    })
    expect(await dataset.scan({ engine, columns: ['day'] }).toRows()).toEqual(
      MOMENTS.map(moment => ({ day: dayOf(moment) })),
    )
    const modern = await dataset.scan({ engine, columns: ['instant'], offset: 7 }).toRows()
    expect(modern).toEqual(MOMENTS.slice(7).map(moment => ({ instant: new Date(moment - HOUR) })))
  })

  test('the stored numbers can be asked for', async () => {
    const dataset = await fixture('oslo-micros', { rebaseLegacyDates: false })
    const rows = await dataset
      .scan({ columns: ['day', 'instant'], where: "day = DATE '0000-12-30'" })
      .toRows({ temporal: 'raw' })
    expect(rows).toEqual([{ day: -719_164, instant: BigInt(-719_164 * DAY - HOUR) * 1000n }])
  })
})
