import { open } from '../../../src/index.ts'
import { rangeReply } from './file-server.ts'

/** Turns of the event loop without a request, after which the reader is taken to be waiting. */
const QUIET_TURNS = 60

/**
 * Opens `files` over a fetch that holds its answers back until the reader asks for nothing more, and then gives them
 * all at once. So `traffic.waves` counts round trips whatever the machine's speed. It starts at 0 after opening,
 * whose own counts are in `opening`.
 */
export async function openInWaves(files, options = {}) {
  const traffic = { waves: 0, requests: 0, bytes: 0, cancelled: 0, widest: 0 }
  let waiting = []
  let quietTurns = 0
  const answerWhenQuiet = async () => {
    while (quietTurns++ < QUIET_TURNS) await new Promise(resolve => setImmediate(resolve))
    traffic.waves++
    traffic.widest = Math.max(traffic.widest, waiting.length)
    for (const answer of waiting) answer()
    waiting = []
  }
  const fetch = async (url, { headers, signal }) => {
    const { body, ...init } = rangeReply(files[Number(new URL(url).pathname.slice(1))], headers.range)
    traffic.requests++
    traffic.bytes += body.length
    quietTurns = 0
    await new Promise(resolve => waiting.push(resolve) === 1 && answerWhenQuiet())
    if (signal.aborted) traffic.cancelled++
    return new Response(body, init)
  }
  const urls = files.map((_, i) => `http://127.0.0.1/${i}`)
  const dataset = await open(urls, { ...options, fetch })
  const opening = { ...traffic }
  Object.assign(traffic, { waves: 0, requests: 0, bytes: 0, widest: 0 })
  /** Resolves once no request is waiting and none follows. */
  const settled = async () => {
    for (quietTurns = 0; waiting.length > 0 || quietTurns < QUIET_TURNS; quietTurns += waiting.length > 0 ? 0 : 1) {
      await new Promise(resolve => setImmediate(resolve))
    }
  }
  return { dataset, opening, traffic, settled, isWaiting: () => waiting.length > 0 }
}
