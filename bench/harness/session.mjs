// A reader's side of a race, the same in Node and in a page. readers/python.py answers the same requests.
import { Digest } from './digest.mjs'

/** `host` has the clocks and meters of the runtime. */
export function createSession(host) {
  let task
  return {
    async prepare({ module, task: name, args }) {
      const { output, times } = await timed(async () => (await host.load(module))[name](args), host)
      task = args.inARow ? repeated(output, args.inARow) : output
      return times
    },
    async before() {
      await task.before?.()
      return {}
    },
    async run(wanted) {
      const reply = await runOnce(task, host, wanted)
      // Collected now, so that the work falls neither into this reader's next turn nor into another's.
      await host.collect()
      return reply
    },
  }
}

function repeated(task, times) {
  async function run() {
    for (let count = 1; count < times; count++) {
      const output = await task.run()
      await task.release?.(output)
    }
    return task.run()
  }
  return { ...task, run }
}

async function timed(work, host) {
  const cpuBefore = host.cpuTime()
  const started = performance.now()
  const output = await work()
  return { output, times: { elapsed: performance.now() - started, cpu: host.cpuTime() - cpuBefore } }
}

/** `wanted.digest`, if set, is the stride of the digest. */
async function runOnce(task, host, wanted) {
  const { output, times } = await timed(() => task.run(), host)
  const reply = { ...times, ...host.memory() }
  if (wanted.inspect) reply.details = await task.inspect?.(output)
  if (wanted.digest) {
    Digest.stride = wanted.digest
    reply.digest = (await task.digest?.(output))?.toString()
  }
  await task.release?.(output)
  return reply
}
