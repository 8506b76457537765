import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

const CHILD = fileURLToPath(new URL('child.mjs', import.meta.url))

/** Starts a process that answers as child.mjs does. It ends by itself when this one does, as its input closes. */
export function startProcess(command, args, env) {
  const child = spawn(command, args, { stdio: ['pipe', 2, 2, 'pipe'], env: { ...process.env, ...env } })
  const ended = new Promise(resolve => {
    child.on('error', error => resolve(error.message))
    child.on('exit', (code, signal) => resolve(`its process ended with ${signal ?? `code ${code}`}`))
  })
  // A write to a process that has gone is reported through `ended`.
  child.stdin.on('error', () => {})
  const replies = createInterface({ input: child.stdio[3] })[Symbol.asyncIterator]()
  return {
    async ask(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`)
      const { value, done } = await replies.next()
      return done ? { error: await ended } : JSON.parse(value)
    },
    kill: () => child.kill('SIGKILL'),
    async stop() {
      child.stdin.end()
      await ended
    },
  }
}

/** The heap limit is raised because row objects outgrow the default one. */
export function startNode({ env }) {
  return startProcess(process.execPath, ['--expose-gc', '--max-old-space-size=8192', CHILD], env)
}
