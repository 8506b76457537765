// Entrants in Chromium: each has a page, and so a renderer process, of its own. Nothing is served as cacheable.
import { once } from 'node:events'
import { createReadStream, existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'

const PAGE = `<!doctype html><script type="module">
  import { createSession } from '/session.js'
  const host = { load: () => import('/tasks.js'), collect: () => gc(), memory: () => ({}), cpuTime: () => NaN }
  globalThis.session = createSession(host)
</script>`

function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const names = ['chromium', 'chromium-browser', 'google-chrome']
  return names.flatMap(name => folders.map(folder => join(folder, name))).find(path => existsSync(path))
}

async function bundle(module) {
  const { outputFiles } = await build({
    entryPoints: { tasks: fileURLToPath(module), session: fileURLToPath(new URL('session.mjs', import.meta.url)) },
    bundle: true,
    splitting: true,
    format: 'esm',
    external: ['node:*'],
    outdir: 'out',
    write: false,
    logLevel: 'error',
  })
  return new Map(outputFiles.map(file => [`/${basename(file.path)}`, file.contents]))
}

/** For the tasks of one module, which may fetch `files` from /file/PATH. Undefined if there is no Chromium. */
export async function launchChromium(module, files) {
  const executablePath = findChromium()
  if (!executablePath) return undefined
  const scripts = await bundle(module)
  const browser = await chromium.launch({ executablePath, args: ['--js-flags=--expose-gc'] })
  const context = await browser.newContext()
  const filesAt = new Map(files.map(path => [`/file/${encodeURIComponent(path)}`, path]))
  const server = createServer(({ url }, response) => {
    if (filesAt.has(url)) createReadStream(filesAt.get(url)).pipe(response)
    else if (scripts.has(url)) response.writeHead(200, { 'content-type': 'text/javascript' }).end(scripts.get(url))
    else response.writeHead(url === '/' ? 200 : 404, { 'content-type': 'text/html' }).end(PAGE)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  async function start() {
    const page = await context.newPage()
    await page.goto(`http://127.0.0.1:${server.address().port}/`)
    async function ask(request) {
      const answer = async sent => JSON.stringify(await globalThis.session[sent.do](sent))
      return page.evaluate(answer, request).then(JSON.parse, error => ({ error: error.message }))
    }
    return { ask, stop: () => page.close() }
  }
  return { version: browser.version(), start, close: () => browser.close().finally(() => server.close()) }
}
