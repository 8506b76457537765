// Saved cache files, changed in place and then given right checksums again, as a hostile writer would.
import { randomUUID } from 'node:crypto'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { crc32 } from '../../../src/format/checksum.ts'
import { BatchCache, open, UNTRUSTED_LIMITS } from '../../../src/index.ts'
import { littleEndian } from '../../support/bytes.ts'
import { attempt, drain, REFUSED } from '../judge.ts'
import { mutateBytes, overwrite } from '../mutate.ts'
import { FLAT_SEEDS, NESTED_SEEDS, planFor } from '../seeds.ts'
import type { Target } from '../target.ts'

const PREAMBLE_BYTES = 12
const BLOCK_HEAD_BYTES = 12

async function withCache<T>(use: (cache: BatchCache, path: string) => Promise<T>): Promise<T> {
  const path = join(tmpdir(), `intarsia-fuzz-${randomUUID()}`)
  const cache = new BatchCache({ maxBytes: 2 ** 26 })
  try {
    return await use(cache, path)
  } finally {
    await cache.dispose()
    rmSync(path, { force: true })
  }
}

/** The checksummed stretches of a sound file, each before the block that holds its checksum. */
function sealsOf(file: Buffer): { start: number; end: number; checksumAt: number }[] {
  const blockAt = (at: number) => {
    const start = at + BLOCK_HEAD_BYTES
    return { start, end: start + file.readUInt32LE(at), checksumAt: start - 4 }
  }
  const seals = [blockAt(PREAMBLE_BYTES)]
  for (let at = seals[0].end; at < file.length; ) {
    const block = blockAt(at)
    let start = block.end + 8
    at = start + file.readUInt32LE(block.end)
    // A section ends where the bytes so far have a checksum that the block lists.
    for (let end = start + 1; end <= at; end++) {
      const listed = file.subarray(block.start, block.end).indexOf(littleEndian(crc32(file.subarray(start, end)), 4))
      if (listed < 0) continue
      seals.push({ start, end, checksumAt: block.start + listed })
      start = end
    }
    seals.push(block)
  }
  return seals
}

const seeds = []
for (const [i, seed] of [...FLAT_SEEDS.filter((_, i) => i % 14 === 1), ...NESTED_SEEDS.slice(0, 24)].entries()) {
  const scan = (await open(seed.bytes)).scan(i % 2 ? { dictionaries: 'keep', structLayout: 'compact' } : {})
  const file = await withCache(async (cache, path) => {
    await (await cache.import(scan)).save(path)
    return readFileSync(path)
  })
  seeds.push({ ...seed, file, seals: sealsOf(file) })
}

export const cacheFrames: Target = {
  weight: 4,
  generate(random) {
    const seed = random.pick(seeds)
    const { scan, values } = planFor(random, seed)
    if (random.oneIn(10)) return { bytes: mutateBytes(random, seed.file), plan: { scan, values } }
    const bytes = new Uint8Array(seed.file)
    const chosen = random.pick(seed.seals)
    do overwrite(random, bytes.subarray(chosen.start, chosen.end))
    while (random.oneIn(3))
    for (const { start, end, checksumAt } of seed.seals) {
      bytes.set(littleEndian(crc32(bytes.subarray(start, end)), 4), checksumAt)
    }
    return { bytes, plan: { scan, values } }
  },
  run: (bytes, { scan, values }) =>
    withCache(async (cache, path) => {
      writeFileSync(path, bytes)
      return (
        (await attempt(async () =>
          drain((await cache.load(path, { limits: UNTRUSTED_LIMITS })).scan(scan), values),
        )) !== REFUSED
      )
    }),
}
