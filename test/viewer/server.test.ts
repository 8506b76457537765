import { once } from 'node:events'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { resolveSources } from '../../src/io/resolve.ts'
import { serveViewer } from '../../src/viewer/server.node.ts'
import { workspace } from '../cli/support.ts'
import { expectBytes, folderWith, noise, serverWith } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'

const ASSETS = 'dist/viewer'
/** More than the server reads at a time. */
const BYTES = noise(5_000_000)

async function served() {
  const folder = folderWith({ 'named.parquet': BYTES, 'beside.parquet': 'private' })
  const path = join(folder, 'named.parquet')
  const files = (await resolveSources(path)).map(({ source }) => source)
  const viewer = await serveViewer({ assets: ASSETS, files })
  onTestFinished(viewer.close)
  const { port, pathname: root } = new URL(viewer.url)
  /** Unlike fetch, this sends the path and the Host header as they are given. */
  async function ask(target, headers = {}, method = 'GET') {
    const [reply] = await once(request({ host: '127.0.0.1', port, path: target, headers, method }).end(), 'response')
    return { status: reply.statusCode, headers: reply.headers, body: Buffer.concat(await reply.toArray()) }
  }
  return { ask, root, folder, path, port, url: viewer.url }
}

describe('the server', () => {
  test('has a loopback address with a new secret each time', async () => {
    const [first, second] = [await served(), await served()]
    expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/)
    expect(second.root).not.toBe(first.root)
  })

  test.runIf(process.platform === 'linux')('listens on 127.0.0.1 alone', async () => {
    const port = Number((await served()).port)
      .toString(16)
      .toUpperCase()
      .padStart(4, '0')
    const listening = new RegExp(`(\\w+):${port} 0+:0000 0A`).exec(readFileSync('/proc/net/tcp', 'utf8'))
    expect(listening?.[1]).toBe('0100007F')
  })

  test('sends the page under a strict policy, and shares nothing with other origins', async () => {
    const { ask, root } = await served()
    const { status, headers, body } = await ask(root)
    expect([status, String(body)]).toEqual([200, readFileSync(`${ASSETS}/index.html`, 'utf8')])
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self' 'wasm-unsafe-eval';/)
    const file = await ask(`${root}files/0`, { origin: 'http://other.example' }, 'HEAD')
    expect(file.headers).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-length': '5000000',
      'cross-origin-resource-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
    })
    expect(file.headers).not.toHaveProperty('access-control-allow-origin')
  })

  test('exposes nothing but the page and the files named', async () => {
    const { ask, root, folder } = await served()
    const inside = ['files/1', 'files/-1', 'files/00', 'files/length', 'files/', 'calls/1', 'files/0/../beside.parquet']
    inside.push('beside.parquet', '../node/cli.js', '..%2f..%2fpackage.json', `${folder}/beside.parquet`, '__proto__')
    const outside = ['/', '/files/0', '/files.json', `/${'0'.repeat(32)}/files/0`, root.slice(0, -2)]
    for (const target of [...inside.map(path => root + path), ...outside]) {
      const { status, body } = await ask(target)
      expect([status, String(body)], target).toEqual([404, 'Not found'])
    }
    expect((await ask(`${root}files/0`, {}, 'PUT')).status).toBe(405)
  })

  test.each([
    ['localhost:8080', 200],
    ['127.0.0.1', 200],
    ['other.example', 403],
    ['localhost.other.example', 403],
    ['127.0.0.1.other.example:80', 403],
  ])('answers Host: %s with %i', async (host, status) => {
    const { ask, root } = await served()
    expect((await ask(`${root}files.json`, { host })).status).toBe(status)
  })

  test.each([
    [undefined, 200, 0, 5_000_000],
    ['bytes=3-9', 206, 3, 10],
    ['bytes=100-', 206, 100, 5_000_000],
    ['bytes=-8', 206, 4_999_992, 5_000_000],
    ['bytes=-9000000', 206, 0, 5_000_000],
    ['bytes=4999999-9000000', 206, 4_999_999, 5_000_000],
  ])('serves the range %s', async (range, status, start, end) => {
    const { ask, root } = await served()
    const reply = await ask(`${root}files/0`, range ? { range } : {})
    expect(reply.status).toBe(status)
    expect(reply.headers['content-range']).toBe(range && `bytes ${start}-${end - 1}/5000000`)
    expectBytes(reply.body, BYTES.subarray(start, end))
  })

  test.each(['bytes=5000000-', 'bytes=9-3', 'bytes=-', 'bytes=0-1,5-6'])('refuses the range %s', async range => {
    const { ask, root } = await served()
    expect((await ask(`${root}files/0`, { range })).status).toBe(416)
  })

  test('answers calls only about the file named, and only for a page that has opened it', async () => {
    const { url } = await served()
    const call = async (call, input) =>
      (await fetch(`${url}calls/0?${new URLSearchParams({ page: 'a', call, input: JSON.stringify(input) })}`)).json()
    expect(await call('query', { where: '' })).toMatchObject({ failure: { remedy: 'reopen' } })
    expect(await call('open', { source: 'examples/orders.parquet' })).toMatchObject({
      failure: { code: 'NOT_PARQUET' },
    })
    expect(await call('constructor', {})).toMatchObject({ failure: { code: 'BAD_QUERY' } })
  })

  test('serves a rewritten file under a new ETag, and says why a removed one fails', async () => {
    const { ask, root, path } = await served()
    const before = await ask(`${root}files/0`, {}, 'HEAD')
    writeFileSync(path, 'shorter')
    const after = await ask(`${root}files/0`)
    expect(String(after.body)).toBe('shorter')
    expect(after.headers.etag).not.toBe(before.headers.etag)
    rmSync(path)
    const { status, body } = await ask(`${root}files/0`)
    expect([status, String(body)]).toEqual([424, expect.stringMatching(/no such file|not exist|not found/i)])
  })
})

describe('intarsia view', () => {
  const { start, run, output, path, write } = workspace()
  const FILE = ordersFile(orders(20))

  async function viewing(args, options?) {
    const { child, ended } = start(['view', ...args], options)
    onTestFinished(async () => {
      child.kill()
      await ended
    })
    const url = String((await once(child.stdout, 'data'))[0]).trim()
    const bytes = async () => new Uint8Array(await (await fetch(`${url}files/0`)).arrayBuffer())
    return { url, bytes, listing: await (await fetch(`${url}files.json`)).text() }
  }

  test('serves standard input', async () => {
    expectBytes(await (await viewing(['-'], { input: FILE })).bytes(), FILE)
  })

  test('relays a URL, and keeps its credentials from the page', async () => {
    const remote = await serverWith({ 'a.parquet': FILE })
    const { bytes, listing } = await viewing([remote.url('a.parquet?signature=hush'), '-H', 'Authorization: hush'])
    expectBytes(await bytes(), FILE)
    expect(remote.requests[0].headers.authorization).toBe('hush')
    expect(listing).toContain('a.parquet')
    expect(listing).not.toContain('hush')
  })

  test('reports a port in use, a file that is not Parquet and a wrong port in one line', async () => {
    const { url, listing } = await viewing([])
    expect(listing).toBe('[]')
    write('notes.txt', 'These are only some notes.')
    for (const [args, code, message] of [
      [`--port ${new URL(url).port}`, 1, 'is already in use'],
      ['notes.txt', 1, 'Not a Parquet file'],
      ['--port 70000', 2, 'up to 65535'],
    ]) {
      const result = await run(`view ${args}`)
      expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) })
      expect(result.stderr.trim()).not.toContain('\n')
    }
  })

  test('starts on a good file of a folder whose first is bad', async () => {
    const { listing } = await viewing([folderWith({ 'a.parquet': 'notes', 'b.parquet': FILE })])
    expect(JSON.parse(listing).map(({ url, isDefault }) => [url, isDefault])).toEqual([
      [undefined, undefined],
      ['files/0', undefined],
      ['files/1', true],
    ])
  })

  test('exports the site, but not over other files', async () => {
    await output('view --export site')
    expect(readdirSync(path('site'))).toEqual(readdirSync(ASSETS))
    expect(await run('view --export site')).toMatchObject({ code: 1, stderr: expect.stringContaining('not empty') })
  })
})

test("none of the viewer is in the library's builds", () => {
  const scriptsOf = folder =>
    readdirSync(folder)
      .filter(name => name.endsWith('.js'))
      .map(name => readFileSync(join(folder, name), 'utf8'))
      .join()
  for (const words of ['No row passes this filter', 'Drag to resize']) {
    expect(scriptsOf(ASSETS).includes(words)).toBe(true)
    for (const build of ['web', 'workerd', 'cjs', 'node'])
      expect(scriptsOf(`dist/${build}`).includes(words)).toBe(false)
  }
  for (const build of ['web', 'workerd', 'cjs']) expect(scriptsOf(`dist/${build}`).includes('Wrong host')).toBe(false)
})
