// A loaded table keeps its file open, so that it reads the same bytes even if the path is given to another file.
import { type BigIntStats, closeSync, constants, fstatSync, lstatSync, openSync, renameSync } from 'node:fs'
import { copyFile, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { ParquetError } from '../../common/errors.ts'

interface Hold {
  descriptor: number
  /** The file's device and inode. */
  identity: string
}

const holds = /* @__PURE__ */ new Set<Hold>()
const releaseWhenCollected = /* @__PURE__ */ new FinalizationRegistry(release)

function release(hold: Hold): void {
  if (holds.delete(hold)) closeSync(hold.descriptor)
}

function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`
}

function openHold(path: string): Hold {
  const descriptor = openSync(path, 'r')
  return { descriptor, identity: identityOf(fstatSync(descriptor, { bigint: true })) }
}

/** An open file, which closes if it is forgotten. */
export class HeldFile {
  readonly #hold: Hold

  constructor(path: string) {
    this.#hold = openHold(path)
    holds.add(this.#hold)
    releaseWhenCollected.register(this, this.#hold)
  }

  get descriptor(): number {
    if (!holds.has(this.#hold)) throw new ParquetError('IO', 'The cache file has been closed')
    return this.#hold.descriptor
  }

  close(): void {
    release(this.#hold)
  }
}

export function temporaryBeside(path: string): string {
  return join(dirname(path), `.intarsia-${crypto.randomUUID()}.tmp`)
}

/** Renames `source` to `path`. Windows refuses to replace an open file, so those who hold it move to a copy first. */
export async function replaceFile(source: string, path: string): Promise<void> {
  for (let [hold] = holdsOn(path); hold; [hold] = holdsOn(path)) {
    const { identity } = hold
    const copy = temporaryBeside(path)
    try {
      await copyFile(path, copy, constants.COPYFILE_FICLONE)
      // Another save may have replaced the file meanwhile, and then the copy may be of either.
      for (const moved of holdsOn(path).filter(other => other.identity === identity)) {
        const { descriptor } = moved
        Object.assign(moved, openHold(copy))
        closeSync(descriptor)
      }
    } finally {
      // An open file outlives its name.
      await rm(copy, { force: true })
    }
  }
  // This is synchronous so that no table is loaded between the last check and the renaming.
  renameSync(source, path)
}

function holdsOn(path: string): Hold[] {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false })
  return stats ? [...holds].filter(hold => hold.identity === identityOf(stats)) : []
}
