// Tasks on Delta and Iceberg tables. A plan's result is the names of the files that a lookup has to read.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Digest } from '../harness/digest.mjs'

const digest = paths => new Digest().addRows(paths.map(path => ({ file: basename(path) })))

export async function intarsia({ folder, id, day }) {
  const { open } = await import('intarsia')
  const where = day === undefined ? `id = ${id}` : `day = ${day} AND id = ${id}`
  async function run() {
    const { rowGroups } = await (await open(folder)).scan({ where }).explain()
    return [...new Set(rowGroups.map(({ file }) => file))]
  }
  return { run, digest }
}

/** icebird has no filter, so the bounds in its manifests are compared here. It only fetches, so `fetch` reads the disk. */
export async function icebird({ folder, id }) {
  const { icebergManifests, icebergMetadata } = await import('icebird')
  globalThis.fetch = async path => new Response(readFileSync(join(folder, path)))
  const idBound = bounds => Buffer.from(bounds.find(({ key }) => key === 1).value).readBigInt64LE()
  async function run() {
    const metadata = await icebergMetadata({ tableUrl: '.', metadataFileName: 'v1.metadata.json' })
    // icebird rounds snapshot ids, and so could not tell the current one from those before it.
    metadata.snapshots = metadata.snapshots.slice(-1)
    const files = (await icebergManifests(metadata)).flatMap(({ entries }) => entries.map(entry => entry.data_file))
    return files
      .filter(file => idBound(file.lower_bounds) <= id && id <= idBound(file.upper_bounds))
      .map(file => file.file_path)
  }
  return { run, digest }
}

export async function fullScan({ folder, options }) {
  const [{ open }, { digestTable }] = await Promise.all([import('intarsia'), import('./intarsia.mjs')])
  return { run: async () => (await open(folder, options)).scan().toTable(), digest: digestTable }
}
