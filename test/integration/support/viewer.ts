// Drives the viewer in a browser.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished } from 'vitest'
import { column, draftFile, finishFile } from '../../support/writer.ts'

/** Ten million rows, each of which holds its own number. One drafted row group is refilled, which is quick. */
export function tallFile() {
  const [groupRows, pageRows] = [100_000, 10_000]
  const rows = Array(groupRows).fill({ id: 0 })
  const draft = draftFile([column('id', 'int32', { required: true })], rows, { pageRows, encoding: 'PLAIN' })
  const [chunk] = draft.rowGroups[0].chunks
  const ids = new Int32Array(10_000_000).map((_, row) => row)
  draft.rowGroups = Array.from({ length: ids.length / groupRows }, (_, group) => {
    const valuesOf = page => new Uint8Array(ids.buffer, 4 * (group * groupRows + page * pageRows), 4 * pageRows)
    const pages = chunk.pages.map((page, i) => ({ ...page, values: valuesOf(i) }))
    return { numRows: groupRows, chunks: [{ ...chunk, pages }] }
  })
  return finishFile(draft)
}

/** Runs `intarsia view` until the test ends. */
export async function startViewer(cli, args, cwd) {
  const child = spawn(process.execPath, [cli, 'view', ...args], { cwd, stdio: ['ignore', 'pipe', 'pipe'] })
  onTestFinished(() => void child.kill())
  let errors = ''
  child.stderr.on('data', chunk => {
    errors += chunk
  })
  const [first] = await Promise.race([once(child.stdout, 'data'), once(child, 'close')])
  expect(String(first), errors).toMatch(/^http:/)
  return { url: String(first).trim(), child, errors: () => errors }
}

export const eventually = read => expect.poll(read, { timeout: 30_000 })

/** A page that fails the test if it throws, opens a dialog, breaks its policy or asks another origin for anything. */
export async function visit(browser, url) {
  const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] })
  const problems = []
  page.on('pageerror', error => problems.push(error))
  page.on('dialog', dialog => problems.push(dialog.message()))
  page.on('console', message => message.text().includes('Content Security Policy') && problems.push(message.text()))
  page.on('request', request => new URL(request.url()).origin === new URL(url).origin || problems.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(problems).toEqual([])
  })
  await page.goto(url)
  const texts = selector => page.locator(`${selector}:visible`).allTextContents()
  return {
    page,
    texts,
    shows: (selector, ...expected) => eventually(() => texts(selector)).toEqual(expected),
    copied: () => page.evaluate(() => navigator.clipboard.readText()),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key)
    },
    /** Goes to a field by its key, and submits a text. */
    async enter(key, text) {
      await page.keyboard.press(key)
      await page.keyboard.insertText(text)
      await page.keyboard.press('Enter')
    },
    drop: (name, bytes) =>
      page.evaluate(
        ([name, bytes]) => {
          const dataTransfer = new DataTransfer()
          dataTransfer.items.add(new File([bytes], name))
          document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
        },
        [name, bytes],
      ),
  }
}
