import { spawnSync } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { devNull } from 'node:os'
import { Digest } from './digest.mjs'

const REPORT_MEMORY = new URL('report-memory.mjs', import.meta.url).href

/**
 * An entrant whose every run is a new Node process, timed from start to exit. Its standard output goes to the file
 * `output`, of which `digest` can be asked. Reporting memory costs a module load, so it is off unless asked for.
 */
export function commandEntrant(name, args, { output = devNull, digest, memory, group } = {}) {
  function runCommand() {
    const descriptor = openSync(output, 'w')
    const flags = memory ? ['--import', REPORT_MEMORY] : []
    const started = performance.now()
    const child = spawnSync(process.execPath, [...flags, ...args], { stdio: ['ignore', descriptor, 'pipe', 'pipe'] })
    const elapsed = performance.now() - started
    closeSync(descriptor)
    if (child.status !== 0) return { error: child.error?.message ?? `${child.signal ?? child.status}: ${child.stderr}` }
    return { elapsed, residentBytes: memory ? Number(child.output[3]) : undefined }
  }
  async function ask(request) {
    if (request.do !== 'run') return {}
    const reply = runCommand()
    if (request.digest) Digest.stride = request.digest
    return request.digest && digest && !reply.error ? { ...reply, digest: String(await digest(output)) } : reply
  }
  return { name, group, start: () => ({ ask, stop() {} }) }
}
