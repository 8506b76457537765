// The oldest apache-arrow that the package allows. The unit tests use the newest.
import * as arrow from 'apache-arrow'
import { expect, test, vi } from 'vitest'
import * as bridge from '../../src/arrow/index.ts'
import * as intarsia from '../../src/index.ts'
import { fixture, rowsOf, testWriters } from '../arrow/writers.ts'
import { failure } from '../support/read.ts'

vi.mock('apache-arrow', async () => {
  const { TOOLS } = await import('./support/programs.ts')
  return import(`${TOOLS}/apache-arrow-17/Arrow.node.mjs`)
})

testWriters(intarsia, bridge)

test('a type that this version lacks is named as such', async () => {
  expect(arrow.Type.LargeList).toBeUndefined()
  const reading = rowsOf(bridge.fromIPC(fixture('polars-zstd.feather')))
  await expect(reading).rejects.toEqual(failure('UNSUPPORTED', 'The installed apache-arrow lacks this type'))
})
