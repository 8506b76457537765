import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { ParquetError } from '../common/errors.ts'
import { fileSystemError } from '../io/local/local-file.node.ts'

const PART_NAME = /^part-\d{5}\.arrow$/

/** The files of a shuffle. They are written in a hidden folder, and get their names only once all are complete. */
export class ShuffleOutput {
  readonly #directory: string
  readonly temporaryPaths: string[]
  readonly #names: string[]
  readonly #temporaryFolder: string
  /** The outermost folder that had to be made for the output. */
  readonly #created: string | undefined

  constructor(directory: string, partitions: number, overwrite: boolean) {
    this.#directory = directory
    this.#names = Array.from({ length: partitions }, (_, i) => `part-${String(i).padStart(5, '0')}.arrow`)
    try {
      if (!overwrite && existsSync(directory) && this.#existingParts().length > 0) {
        throw new ParquetError(
          'IO',
          'The directory holds the files of an earlier shuffle; remove them, or overwrite them',
        )
      }
      this.#created = mkdirSync(resolve(directory), { recursive: true })
      this.#temporaryFolder = mkdtempSync(join(resolve(directory), '.shuffle-'))
    } catch (error) {
      throw fileSystemError(error, directory)
    }
    this.temporaryPaths = this.#names.map(name => join(this.#temporaryFolder, name))
  }

  /** Moves the finished files into the directory, and returns their paths. */
  publish(): string[] {
    const paths = this.#names.map(name => join(this.#directory, name))
    try {
      // An earlier shuffle may have had more partitions.
      for (const name of this.#existingParts()) rmSync(join(this.#directory, name))
      for (const [i, path] of paths.entries()) renameSync(this.temporaryPaths[i], path)
      rmdirSync(this.#temporaryFolder)
    } catch (error) {
      throw fileSystemError(error, this.#directory)
    }
    return paths
  }

  discard(): void {
    try {
      rmSync(this.#temporaryFolder, { recursive: true, force: true, maxRetries: 3 })
      if (!this.#created) return
      for (let folder = dirname(this.#temporaryFolder); folder.length >= this.#created.length; folder = dirname(folder))
        rmdirSync(folder)
    } catch {
      // A folder is not empty, so it stays. The error to report is the one that ended the shuffle, not this one.
    }
  }

  #existingParts(): string[] {
    return readdirSync(this.#directory).filter(name => PART_NAME.test(name))
  }
}
