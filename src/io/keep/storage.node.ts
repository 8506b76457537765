import { mkdir, readdir, readFile, unlink, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { badQuery } from '../../common/errors.ts'
import type { Storage } from './storage.ts'

/** Keeps each entry as a file that only this user can read. */
export function openStorage(directory: string | undefined): Storage {
  if (typeof directory !== 'string' || directory === '') {
    throw badQuery("Outside a browser, persist needs a folder: persist: { directory: '...' }")
  }
  const folder = resolve(directory)
  return {
    async list() {
      await mkdir(folder, { recursive: true, mode: 0o700 })
      return readdir(folder)
    },
    read: name => readFile(join(folder, name)),
    write: (name, bytes) => writeFile(join(folder, name), bytes, { flag: 'wx', mode: 0o600 }),
    remove: name => unlink(join(folder, name)),
  }
}
