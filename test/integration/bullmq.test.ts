// Real BullMQ workers, in processes of their own, on a real Redis.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { connect } from 'node:net'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { mapReduce, splitProcessor } from '../../src/bullmq/index.ts'
import { open, ParquetError } from '../../src/index.ts'
import { failureOf } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { findProgram, freePorts, ROOT, run, startServer, TOOLS } from './support/programs.ts'
import { packedProject } from './support/project.ts'

const { Queue, Worker } = createRequire(import.meta.url)(join(TOOLS, 'bullmq'))

let project: Awaited<ReturnType<typeof packedProject>>
let stopRedis: () => unknown
let url: string
beforeAll(async () => {
  project = await packedProject()
  symlinkSync(join(TOOLS, 'bullmq'), join(project.folder, 'node_modules/bullmq'))
  cpSync(join(ROOT, 'examples/bullmq'), project.folder, { recursive: true })
  for (const zone of [0, 1, 2, 3]) {
    project.write({ [`data/zone=${zone}/a.parquet`]: ordersFile(orders(600, 600 * zone), { rowGroupRows: 200 }) })
  }
  const [port] = await freePorts(1)
  const isReady = async () => {
    const socket = connect(port, '127.0.0.1')
    await once(socket, 'connect')
    return Boolean(socket.destroy())
  }
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', project.folder]
  stopRedis = await startServer(findProgram('redis-server'), args, isReady)
  url = `redis://127.0.0.1:${port}`
})
afterAll(async () => {
  await stopRedis?.()
  project?.remove()
})

const scanOf = async (options?) => (await open(join(project.folder, 'data'))).scan(options)

function startProcess(script) {
  const env = { ...process.env, REDIS_URL: url }
  const child = spawn(process.execPath, [script], {
    cwd: project.folder,
    env,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  return child
}

/** A queue that lasts as long as the test, with a worker in this process if there is a map function. */
function queueOf(name, map?) {
  const queue = new Queue(name, { connection: { url } })
  const worker = map && new Worker(name, splitProcessor(map), { connection: { url } })
  onTestFinished(async () => void (await Promise.all([queue.close(), worker?.close()])))
  return queue
}
const collect = { targetBytes: 1, initial: [], reduce: (all, part) => all.concat(part) }
const jobsIn = async queue => Object.values(await queue.getJobCounts()).reduce((sum, count) => sum + count)

test('three processes, one of them killed in the middle of a job, give the answer of one', async () => {
  project.write({
    'slow-worker.mjs': `
      import { once } from 'node:events'
      import { Worker } from 'bullmq'
      import { splitProcessor } from 'intarsia/bullmq'
      async function map(scan, { index }) {
        const rows = []
        for await (const batch of scan) {
          rows.push(...batch.toRows())
          process.send(index)
          await once(process, 'message')
        }
        return { pid: process.pid, rows }
      }
      const options = { connection: { url: process.env.REDIS_URL }, lockDuration: 4000, stalledInterval: 1000, maxStalledCount: 5 }
      await new Worker('rows', splitProcessor(map), options).waitUntilReady()`,
  })
  const children = [0, 1, 2].map(() => startProcess('slow-worker.mjs'))
  const scan = await scanOf({ where: 'id >= 300 AND zone != 2', rowNumber: 'row', fileName: 'file', batchRows: 60 })
  const queue = queueOf('rows')
  const results = mapReduce(scan, { queue, ...collect })

  // Each is held after its first batch, so all three have a job when one is killed.
  await Promise.all(children.map(child => once(child, 'message')))
  const [victim, ...survivors] = children
  victim.kill('SIGKILL')
  for (const child of survivors) child.on('message', () => child.send('go on')).send('go on')

  const parts = await results
  expect(parts).toHaveLength(8)
  expect(parts.flatMap(({ rows }) => rows)).toEqual(await scan.toRows())
  expect(new Set(parts.map(({ pid }) => pid))).toEqual(new Set(survivors.map(({ pid }) => pid)))
  expect(await jobsIn(queue)).toBe(0)
})

test('the example counts values', async () => {
  startProcess('worker.mjs')
  const output = await project.run(process.execPath, ['count.mjs', 'data', 'zone', 'id >= 1000'], { REDIS_URL: url })
  expect(output).toBe('{"value":1,"count":200}\n{"value":2,"count":600}\n{"value":3,"count":600}\n')
})

test('a job that fails is tried again, and then fails the run', async () => {
  let failuresLeft = 1
  const queue = queueOf('flaky', (scan, { index }) =>
    index === 1 && failuresLeft-- > 0 ? Promise.reject(new Error('oops')) : scan.count(),
  )
  const scan = await scanOf({ where: 'zone = 0' })
  expect(await mapReduce(scan, { queue, ...collect })).toEqual([200, 200, 200])
  failuresLeft = 2
  const error = await failureOf(mapReduce(scan, { queue, ...collect, attempts: 2 }))
  expect([error.code, error.message]).toEqual(['JOB', 'The job for split 2 of 3 failed: oops'])
  expect(await jobsIn(queue)).toBe(0)
})

test('a ParquetError keeps its code and location, and is not tried again', async () => {
  let calls = 0
  const queue = queueOf('corrupt', () => {
    calls++
    throw new ParquetError('CORRUPT', 'Bad page', { rowGroup: 4 })
  })
  const error = await failureOf(mapReduce(await scanOf({ where: 'id = 1' }), { queue, ...collect }))
  expect([error.code, error.location, calls]).toEqual(['CORRUPT', { rowGroup: 4 }, 1])
})

test('cancelling removes the jobs that wait', async () => {
  const queue = queueOf('idle')
  const controller = new AbortController()
  const outcome = mapReduce(await scanOf(), { queue, ...collect, signal: controller.signal }).catch(reason => reason)
  await expect.poll(() => jobsIn(queue), { timeout: 60_000 }).toBe(12)
  controller.abort('enough')
  expect([await outcome, await jobsIn(queue)]).toEqual(['enough', 0])
})

test('a job that stalls twice fails the run, whatever attempts are left', async () => {
  const queue = queueOf('stalling')
  let calls = 0
  const map = () => new Promise(() => calls++)
  const stalls = { skipLockRenewal: true, lockDuration: 200, stalledInterval: 200, concurrency: 3 }
  const worker = new Worker('stalling', splitProcessor(map), { connection: { url }, ...stalls })
  // On a busy machine the lock may expire before the failure is stored, which the worker reports and tries again.
  worker.on('error', () => {})
  onTestFinished(() => worker.close(true))
  const error = await failureOf(mapReduce(await scanOf({ where: 'id = 1' }), { queue, ...collect, attempts: 9 }))
  expect([error.code, error.message]).toEqual(['JOB', expect.stringContaining('stalled more than allowable limit')])
  expect(calls).toBe(2)
})

test('a job that outlives its run is cleared by the first job that completes a week later', async () => {
  const controller = new AbortController()
  let ended: Promise<unknown>
  const queue = queueOf('leftover', async scan => {
    controller.abort('enough')
    await ended
    return scan.count()
  })
  const scan = await scanOf({ where: 'id = 1' })
  ended = mapReduce(scan, { queue, ...collect, signal: controller.signal }).catch(reason => reason)
  expect(await ended).toBe('enough')
  await expect.poll(() => queue.getCompletedCount(), { timeout: 60_000 }).toBe(1)

  // BullMQ takes the time from its client, not from Redis.
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  for (const [days, left] of [
    [6, 1],
    [2, 0],
  ]) {
    vi.setSystemTime(Date.now() + days * 86_400_000)
    expect(await jobsIn(queue)).toBe(1)
    expect(await mapReduce(scan, { queue, ...collect })).toEqual([1])
    expect(await jobsIn(queue)).toBe(left)
  }
})

test("BullMQ's own types fit", async () => {
  project.write({
    'fit.mts': `
      import { Queue, Worker } from 'bullmq'
      import { open } from 'intarsia'
      import { mapReduce, splitProcessor } from 'intarsia/bullmq'
      new Worker('q', splitProcessor(scan => scan.count()), { connection: {} })
      const scan = (await open('a')).scan()
      export const total: number = await mapReduce(scan, { queue: new Queue('q', { connection: {} }), initial: 0, reduce: (a, b: number) => a + b })`,
  })
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022']
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc')
  expect(await run(process.execPath, [tsc, ...flags, 'fit.mts'], { cwd: project.folder })).toBe('')
})
