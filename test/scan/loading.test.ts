// Each test file gets modules of its own, so the first test here runs before any filter code has been loaded.
import { expect, test } from 'vitest'
import { onDemand } from '../../src/common/on-demand.ts'
import { idsOf, openWatched, ordersFile, range } from './support.ts'

test('the first filter of a process prunes by statistics, even when narrow() brings it in mid-run', async () => {
  const { dataset, reads } = await openWatched(ordersFile())
  const run = dataset.scan({ columns: ['id'], batchRows: 100 }).run()
  const ids = []
  for await (const batch of run) {
    ids.push(...idsOf([batch]))
    reads.length = 0
    run.narrow('id > 5000')
  }
  expect(ids).toEqual(range(0, 100))
  expect(reads).toEqual([])
  expect(run.metrics.rowGroupsPruned).toBe(3)
})

test('code that fails to load gives an IO error that names the feature, and is then tried again', async () => {
  const cause = new TypeError('Failed to fetch')
  let tries = 0
  const load = onDemand('filters', async () => {
    if (++tries === 1) throw cause
    return { tries }
  })
  await expect(load()).rejects.toMatchObject({ code: 'IO', message: expect.stringContaining('filters'), cause })
  expect(await load()).toEqual({ tries: 2 })
  expect(await load()).toEqual({ tries: 2 })
})
