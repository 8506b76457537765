// Where our own time goes. With `--readers rows` it profiles toRows() instead of toTable().
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { compileKernel } from '../../scripts/compile-kernel.mjs'
import { dataSets } from '../files/data-sets.mjs'
import { race } from '../harness/race.mjs'
import { STAGES } from '../profile/stages.mjs'

export const title = 'Where the time goes'

const module = new URL('../profile/task.mjs', import.meta.url)
const KERNEL_SOURCES = fileURLToPath(new URL('../../src/kernels/assembly/decode', import.meta.url))
const COSTLIEST_SHOWN = 10

export async function run(options) {
  const method = options.readers?.includes('rows') ? 'toRows' : 'toTable'
  const reads = options.runs
  const namedKernels = join(options.out, 'decode.wasm')
  await compileKernel(relative('.', KERNEL_SOURCES), namedKernels, ['--debug'])
  const rows = []
  for (const { name, file } of await dataSets(options)) {
    const entrant = { name: 'intarsia', module, task: 'profile', args: { file, method, reads, namedKernels } }
    const result = await race(name, [entrant], { ...options, readers: undefined, runs: 1, quiet: true })
    const { stages, functions } = result('intarsia').details
    const costliest = functions
      .slice(0, COSTLIEST_SHOWN)
      .map(([called, time]) => `${called} ${(time / reads).toFixed(1)}`)
    console.error(`${name}: ${costliest.join(', ')} ms`)
    const perRead = STAGES.map(stage => stages[stage] / reads)
    const total = perRead.reduce((sum, time) => sum + time)
    rows.push([name, ...[total, ...perRead].map(time => Math.round(time))])
  }
  return [
    {
      title: `Milliseconds of one \`${method}()\``,
      detail: true,
      note: `The mean of ${reads} reads in a row under V8's sampling profiler, which slows them. The first four stages are WebAssembly kernels. Copying is between typed arrays or within the kernels' memory, and includes the first touch of fresh memory. GC is the main thread's part.`,
      columns: ['Data set', 'Total', ...STAGES],
      rows,
    },
  ]
}
