import { describe, expect, test } from 'vitest'
import { createTable } from '../../src/vectors/table.ts'
import { batchOf, build, listOf } from './build.ts'

const columnOf = (type, chunks, choose?) => {
  const batches = chunks.map(rows => batchOf({ x: build(type, rows, choose) }))
  return createTable(batches[0].schema, batches, {}).column('x')
}

test('items() holds the items of its rows alone, at every depth, in the same memory', () => {
  const lists = build(listOf(listOf('int32')), [[[1], [2, 3]], null, [[4, 5], []], [[6]]])
  const items = lists.slice(1, 3).items()
  expect(items.toArray()).toEqual([[4, 5], []])
  expect([...items.child.values]).toEqual([4, 5])
  expect(items.child.values.buffer).toBe(lists.child.child.values.buffer)
  expect([0, 1, 3].map(row => lists.items(row).toArray())).toEqual([[[1], [2, 3]], [], [[6]]])
  expect(lists.slice(2, 2).items().length).toBe(0)
  expect(() => lists.items(4)).toThrow(/out of range/)
})

test('bytes() is a view of one row, or null', () => {
  const strings = build('string', ['a', null, 'é', '']).slice(1)
  expect([0, 1, 2].map(row => strings.bytes(row))).toEqual([null, Uint8Array.of(0xc3, 0xa9), new Uint8Array(0)])
  expect(strings.bytes(1).buffer).toBe(strings.data.buffer)
  expect(() => strings.bytes(3)).toThrow(/out of range/)
})

describe('toMatrix()', () => {
  test.each([
    ['float32', [1, 2, 0.5, 4, 5, 6], Float32Array.of(1, 2, 0.5, 4, 5, 6)],
    ['int64', [1n, 2n, 3n, 4n, 5n, 6n], BigInt64Array.of(1n, 2n, 3n, 4n, 5n, 6n)],
    ['uint8', [1, 2, 3, 4, 5, 255], Uint8Array.of(1, 2, 3, 4, 5, 255)],
    ['float16', [0x3c00, 0x4000, 0, 0, 0xbc00, 0x3800], Float32Array.of(1, 2, 0, 0, -1, 0.5)],
  ])('joins lists of %s across batches', (type, stored, values) => {
    const chunks = [[stored.slice(0, 2), stored.slice(2, 4)], [], [stored.slice(4)]]
    for (const dictionary of [false, true]) {
      expect(columnOf(listOf(type), chunks, () => dictionary).toMatrix()).toStrictEqual({ values, rows: 3, width: 2 })
    }
  })

  test('copies the rows of a slice', () => {
    const lists = build(listOf('int8'), [[9], [1, 2], [3, 4], null])
    const matrix = lists.slice(1, 3).toMatrix()
    expect(matrix).toEqual({ values: Int8Array.of(1, 2, 3, 4), rows: 2, width: 2 })
    expect(matrix.values.buffer).not.toBe(lists.child.values.buffer)
    expect(lists.slice(0, 0).toMatrix()).toEqual({ values: new Int8Array(0), rows: 0, width: 0 })
  })

  test.each([
    [listOf('int8'), [[[1]], [[2], [3, 4]]], /row 2 has 2 items, and row 0 has 1 \(column x\)/],
    [listOf('int8'), [[[1], null]], /row 1 is null/],
    [listOf('int8'), [[[1], [null]]], /row 1 holds a null/],
    [listOf('string'), [[['a']]], /this is list<string>/],
    ['int8', [[1]], /this is int8/],
  ])('says why case %# is no matrix', (type, chunks, message) => {
    expect(() => columnOf(type, chunks).toMatrix()).toThrow(message)
  })
})
