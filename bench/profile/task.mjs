import { Session } from 'node:inspector/promises'
import { exposeCopies, nameKernels } from './instrument.mjs'
import { splitProfile } from './stages.mjs'

const SAMPLE_MICROSECONDS = 250
const WARM_UP_READS = 2

/** `method` is toTable or toRows. */
export async function profile({ file, method, reads, namedKernels }) {
  exposeCopies()
  nameKernels(namedKernels)
  const { open } = await import('intarsia')
  const read = async count => {
    for (let done = 0; done < count; done++) await (await open(file)).scan()[method]()
  }
  const session = new Session()
  session.connect()
  await session.post('Profiler.enable')
  await session.post('Profiler.setSamplingInterval', { interval: SAMPLE_MICROSECONDS })
  return {
    async run() {
      await read(WARM_UP_READS)
      await session.post('Profiler.start')
      await read(reads)
      return (await session.post('Profiler.stop')).profile
    },
    inspect: splitProfile,
  }
}
