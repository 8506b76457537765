// Files over HTTP on loopback, behind a simulated link: each request waits out the latency, then replies share the
// bandwidth piece by piece.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'

const PIECE_BYTES = 256 * 1024

function rangeOf(header, size) {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (first === undefined) return undefined
  if (first === '') return [Math.max(0, size - Number(last)), size]
  return [Number(first), last === '' ? size : Math.min(size, Number(last) + 1)]
}

export async function startSlowServer(files, { latencyMs, bytesPerMs }) {
  const pathOf = file => `/${files.indexOf(file)}.parquet`
  const contentsAt = new Map(files.map(file => [pathOf(file), readFileSync(file)]))
  let requests = []
  let linkFreeAt = 0

  const server = createServer(async (request, response) => {
    const contents = contentsAt.get(request.url)
    if (!contents) return response.writeHead(404).end()
    const range = rangeOf(request.headers.range, contents.length)
    const [start, end] = range ?? [0, contents.length]
    const body = contents.subarray(start, request.method === 'HEAD' ? start : end)
    const entry = { arrived: performance.now(), finished: Number.POSITIVE_INFINITY, bytes: 0 }
    requests.push(entry)

    response.writeHead(range ? 206 : 200, {
      'accept-ranges': 'bytes',
      'content-length': end - start,
      etag: '"1"',
      ...(range && { 'content-range': `bytes ${start}-${end - 1}/${contents.length}` }),
    })
    await sleep(latencyMs)
    // The link's clock runs ahead of the timers, so their lateness does not add up.
    let due = entry.arrived + latencyMs
    while (entry.bytes < body.length && !response.destroyed) {
      const piece = body.subarray(entry.bytes, entry.bytes + PIECE_BYTES)
      due = linkFreeAt = Math.max(due, linkFreeAt) + piece.length / bytesPerMs
      if (due > performance.now()) await sleep(due - performance.now())
      entry.bytes += piece.length
      response.write(piece)
    }
    entry.finished = performance.now()
    response.end()
  })
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')

  return {
    urlOf: file => `http://127.0.0.1:${server.address().port}${pathOf(file)}`,
    /** Sums up the requests since the last call. */
    takeTraffic() {
      const traffic = trafficOf(requests)
      requests = []
      return traffic
    },
    close: () => server.close().closeAllConnections(),
  }
}

/**
 * `waves` is the longest chain of requests in which each came after the one before had been answered. `requests` are in
 * order of arrival.
 */
export function trafficOf(requests) {
  let open = []
  let [answeredWaves, waves, bytes] = [0, 0, 0]
  for (const request of requests) {
    for (const { finished, wave } of open)
      if (finished <= request.arrived) answeredWaves = Math.max(answeredWaves, wave)
    open = [...open.filter(({ finished }) => finished > request.arrived), { ...request, wave: answeredWaves + 1 }]
    waves = answeredWaves + 1
    bytes += request.bytes
  }
  return { requests: requests.length, waves, bytes }
}
