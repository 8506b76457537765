import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { statOf } from '../input/open.ts'
import { withCleanup } from './cleanup.ts'
import { writeFailure } from './stdout.ts'

/** Writes asynchronously, so that Ctrl-C is noticed between chunks. */
const append = promisify(fs.appendFile)

/** Writes a file that appears, or is replaced, only once it is complete. A device or a named pipe is written directly. */
export async function writeFile(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const attempt = async <T>(step: () => T | Promise<T>): Promise<T> => {
    try {
      return await step()
    } catch (error) {
      throw writeFailure(path, error)
    }
  }
  const copyTo = async (descriptor: number): Promise<void> => {
    try {
      for await (const chunk of chunks) await attempt(() => append(descriptor, chunk))
    } finally {
      await attempt(() => fs.closeSync(descriptor))
    }
  }

  const existing = statOf(path)
  if (existing && !existing.isFile()) return copyTo(await attempt(() => fs.openSync(path, 'w')))
  // A rename would replace a link instead of its target, and would not ask whether the file is read-only.
  const target = existing ? await attempt(() => fs.realpathSync(path)) : path
  if (existing) await attempt(() => fs.accessSync(target, fs.constants.W_OK))
  const draft = join(dirname(target), `.intarsia-${crypto.randomUUID()}.tmp`)
  const discard = (): void => {
    if (statOf(draft)) fs.rmSync(draft, { force: true })
  }
  await withCleanup(discard, async () => {
    const mode = existing && existing.mode & 0o777
    await copyTo(await attempt(() => fs.openSync(draft, 'wx', mode)))
    if (mode !== undefined) await attempt(() => fs.chmodSync(draft, mode))
    await attempt(() => fs.renameSync(draft, target))
  })
}
