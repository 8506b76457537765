import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads'
import { tableFromArrays } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { fromArrow, toArrow } from '../../src/arrow/index.ts'
import { BatchCache, BatchStash, open, receiveBatch, sendBatch } from '../../src/index.ts'
import { forAll, samples } from '../vectors/arbitraries.ts'
import { batchOf, build, EXACT, field, structOf } from '../vectors/build.ts'
import { ENTRIES, MANY_GROUPS, ROWS } from '../workers/support.ts'

const numbers = (...values) => batchOf({ n: build('int32', values) })

describe('BatchStash', () => {
  test('a handle works once, and only in its own stash', () => {
    const [stash, other] = [new BatchStash(), new BatchStash()]
    const batch = numbers(1)
    const handles = [stash.stash(batch), stash.stash(batch), other.stash(batch)]
    expect(new Set(handles).size).toBe(3)
    expect(stash.take(handles[0])).toBe(batch)
    for (const handle of [handles[0], handles[2], undefined])
      expect(() => stash.take(handle)).toThrow(/Unknown batch handle/)
    expect(stash.size).toBe(1)
  })

  test('is freed when its pipeline is cancelled', () => {
    const controller = new AbortController()
    const stash = new BatchStash({ signal: controller.signal })
    const handle = stash.stash(numbers(1))
    controller.abort()
    expect(stash.size).toBe(0)
    expect(() => stash.take(handle)).toThrow(/closed/)
    expect(() => new BatchStash({ signal: controller.signal }).stash(numbers(1))).toThrow(/closed/)
  })
})

describe('sendBatch', () => {
  function sent(batch, options?) {
    const { port1, port2 } = new MessageChannel()
    try {
      sendBatch(port1, batch)
      return receiveBatch(receiveMessageOnPort(port2).message, options)
    } finally {
      port1.close()
    }
  }
  const scanOf = async options => (await open(MANY_GROUPS)).scan(options)

  test('keeps the values of every type and layout', () => {
    forAll(samples, ({ make }) => {
      expect(
        sent(batchOf({ v: make() }))
          .column('v')
          .toArray(EXACT),
      ).toEqual(make().toArray(EXACT))
    })
  })

  test('moves the buffers and consumes the batch', async () => {
    const [batch] = (await (await scanOf({})).toTable()).batches
    const { values } = batch.column('id').as('int32')
    expect(sent(batch).toRows(ENTRIES)).toEqual(ROWS.slice(0, 250))
    expect(values.byteLength).toBe(0)
    expect(() => batch.toRows()).toThrow(/sent to another thread/)
    expect(() => sent(batch)).toThrow(/sent to another thread/)
  })

  test.each([0, 2])('leaves a dictionary to the later batches, with %i workers', async workers => {
    const rows = []
    for await (const batch of await scanOf({ workers, dictionaries: 'keep', batchRows: 50 })) {
      expect(batch.column('shop').as('struct').children[0].kind).toBe('dictionary')
      rows.push(...sent(batch).toRows(ENTRIES))
    }
    expect(rows).toEqual(ROWS)
  })

  test("leaves a cache's buffers, and an Arrow table's", async () => {
    const table = await new BatchCache({ maxBytes: 2 ** 26 }).import(await scanOf({}))
    const rows = []
    for await (const batch of table.scan()) rows.push(...sent(batch).toRows(ENTRIES))
    expect([rows, await table.scan().toRows(ENTRIES)]).toEqual([ROWS, ROWS])

    const n = Int32Array.of(1, 2)
    expect(sent(fromArrow(tableFromArrays({ n })).batches[0]).toRows()).toEqual([{ n: 1 }, { n: 2 }])
    expect([...n]).toEqual([1, 2])
  })

  test('leaves the buffers of a batch that has gone through toArrow', () => {
    const batch = batchOf({ n: build('int32', [1, 2, 3]) })
    const exported = toArrow(batch)
    expect(sent(batch).column('n').toArray()).toEqual([1, 2, 3])
    expect([...exported.getChild('n')]).toEqual([1, 2, 3])
  })

  test('copies a slice, and leaves the rest of its buffer', () => {
    const whole = build('int32', [1, 2, 3, 4, 5, 6])
    expect(
      sent(batchOf({ n: whole.slice(0, 3) }))
        .column('n')
        .toArray(),
    ).toEqual([1, 2, 3])
    expect(whole.toArray()).toEqual([1, 2, 3, 4, 5, 6])
  })

  describe('to a consumer with a schema of its own', () => {
    const at = (unit, utc) => structOf({ at: { kind: 'timestamp', unit, utc } })
    const event = () => batchOf({ event: build(at('us', false), [{ at: 7000n }, { at: 1n }, { at: null }]) })

    test("changes a timestamp's unit and zone", () => {
      const schema = [field('event', at('ns', true))]
      const batch = sent(event(), { schema })
      expect(batch.schema).toBe(schema)
      expect(batch.column('event').toArray(EXACT)).toEqual([{ at: 7_000_000n }, { at: 1000n }, { at: null }])
    })

    test.each([
      ['lost digits', at('ms', false), 'at'],
      ['another kind', structOf({ at: 'string' }), 'at'],
      ['a missing field', structOf({ when: 'int32' }), 'when'],
      ['nulls', { kind: 'struct', fields: [{ ...at('us', false).fields[0], nullable: false }] }, 'at'],
    ])('names the field for %s', (_, type, name) => {
      expect(() => sent(event(), { schema: [field('event', type)] })).toThrow(`column event.${name}`)
    })
  })
})
