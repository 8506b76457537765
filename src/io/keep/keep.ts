// The door to keeping fetched bytes: in blocks for `http.minRequestBytes`, and for later visits with `persist`.
import { openStorage } from '#platform/io/keep/storage'
import { badQuery } from '../../common/errors.ts'
import type { KeptFile } from '../http/kept-file.ts'
import type { PersistOptions } from '../source.ts'
import { BlockCache } from './block-cache.ts'
import { persistedFile } from './persisted-file.ts'
import { RangeStore } from './range-store.ts'

const DEFAULT_MAX_BYTES = 256 * 2 ** 20
const MAX_BLOCK_BYTES = 2 ** 30

/** Checks the options, and returns the function that gives what is kept of each file of one dataset. */
export function createKeeper(
  persist: boolean | PersistOptions | undefined,
  blockBytes: number | undefined,
): (identity: string | undefined) => Promise<KeptFile> {
  if (blockBytes !== undefined && !(Number.isInteger(blockBytes) && blockBytes >= 0 && blockBytes <= MAX_BLOCK_BYTES)) {
    throw badQuery('http.minRequestBytes must be a whole number of bytes, up to 1 GiB')
  }
  const blocks = blockBytes ? new BlockCache(blockBytes) : undefined
  const store = persist ? storeFor(persist === true ? {} : persist) : undefined
  return async identity => {
    const persisted = store && identity !== undefined ? await persistedFile(store, identity) : undefined
    return {
      lastSize: persisted?.lastSize,
      tailBytes: persisted?.tailBytes ?? blocks?.blockBytes,
      async attach(file, tail, fill) {
        const fillPersisted = (await persisted?.attach(file, tail, fill)) ?? fill
        return blocks?.inBlocks(file.byteLength, fillPersisted) ?? fillPersisted
      },
    }
  }
}

function storeFor({ maxBytes = DEFAULT_MAX_BYTES, directory }: PersistOptions): RangeStore {
  if (typeof maxBytes !== 'number' || !(maxBytes >= 0)) throw badQuery('persist.maxBytes must be a number, 0 or more')
  return new RangeStore(openStorage(directory), maxBytes)
}
