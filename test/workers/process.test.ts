// The built package, in a process of its own.
import { getPriority } from 'node:os'
import { expect, test } from 'vitest'
import { run } from '../integration/support/programs.ts'
import { column, writeParquet } from '../support/writer.ts'
import { MANY_GROUPS, pathOf } from './support.ts'

const node = (script, ...flags) => run(process.execPath, [...flags, '-e', script, pathOf(MANY_GROUPS)])

test('neither an idle pool nor a run left halfway keeps the process alive', async () => {
  // The timer keeps nothing alive itself, and fires before the pool would end its idle threads.
  const script = `
    import { open } from 'intarsia'
    setTimeout(() => process.exit(3), 25_000).unref()
    const dataset = await open(process.argv[1])
    console.log((await dataset.scan({ workers: 2 }).toTable()).numRows)
    globalThis.left = dataset.scan({ workers: 2, batchRows: 1 })[Symbol.asyncIterator]()
    console.log((await left.next()).value.numRows)`
  expect(await node(script, '--input-type=module')).toBe('3000\n1\n')
})

test('the CommonJS build has workers and the shuffle', async () => {
  const script = `
    require('./dist/cjs/index.js').open(process.argv[1]).then(async dataset => {
      const options = { by: ['id'], partitions: 2, directory: process.argv[1] + '.out' }
      const { numRows, transfer } = await require('./dist/cjs/shuffle.js').shuffle(dataset.scan({ workers: 2 }), options)
      console.log(numRows, transfer)
    })`
  expect(await node(script)).toBe('3000 handle\n')
})

test.runIf(process.platform === 'linux' && getPriority() < 19)('only the workers have a lower priority', async () => {
  // A page this large is read through Node's thread pool, which a CommonJS program has not started yet.
  const large = pathOf(writeParquet([column('x', 'string')], [{ x: 'x'.repeat(5 * 2 ** 20) }]))
  const script = `
    const { getPriority } = require('node:os')
    require('./dist/cjs/index.js').open(process.argv[1]).then(async dataset => {
      await dataset.scan({ workers: 1 }).toTable()
      const threads = require('node:fs').readdirSync('/proc/self/task')
      console.log(threads.filter(id => getPriority(Number(id)) > getPriority()).length)
    })`
  expect(await run(process.execPath, ['-e', script, large])).toBe('1\n')
})
