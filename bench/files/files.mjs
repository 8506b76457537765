// Finds or makes the files that suites read. Generated files are kept in the cache folder; delete it to make them anew.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet'

const WRITER = fileURLToPath(new URL('write.mjs', import.meta.url))

export const footerOf = async path => parquetMetadataAsync(await asyncBufferFromFile(path))

/** The path of a cached file or folder, which `write(path)` makes the first time. */
export async function cachedFile(name, write, { cache, scale }) {
  const folder = join(cache, `scale-${scale}`)
  const path = join(folder, `${name}.parquet`)
  if (existsSync(path)) return path
  console.error(`Writing ${basename(path)}`)
  mkdirSync(folder, { recursive: true })
  const partial = `${path}.${process.pid}.partial`
  try {
    await write(partial)
    renameSync(partial, path)
  } finally {
    rmSync(partial, { force: true, recursive: true })
  }
  return path
}

/** `recipe` is described in write.mjs. */
export function generatedFile(name, recipe, options) {
  const whole = JSON.stringify({ scale: options.scale, ...recipe })
  return cachedFile(name, path => execFileSync(process.execPath, [WRITER, path, whole], { stdio: 'inherit' }), options)
}

/** The file NAME.parquet or the folder NAME, if a --data folder has it. */
export const givenFile = (name, { data }) =>
  data.flatMap(folder => [join(folder, `${name}.parquet`), join(folder, name)]).find(path => existsSync(path))

/** WORKLOAD.CODEC.parquet from a --data folder if it is there, and otherwise a generated file. */
export async function workloadFile(workload, codec, options) {
  const name = `${workload}.${codec}`
  return givenFile(name, options) ?? generatedFile(name, { table: workload, codec }, options)
}
