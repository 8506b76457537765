import type { Storage } from './storage.ts'

const CACHE_NAME = 'intarsia'
/** The Cache API's keys are URLs. This one is never requested. */
const BASE = 'https://intarsia.invalid/'

/** Keeps entries in the origin's Cache API, which only secure contexts have. */
export function openStorage(_directory: string | undefined): Storage {
  let opening: Promise<Cache> | undefined
  const cache = async () => (opening ??= caches.open(CACHE_NAME))
  return {
    list: async () => (await (await cache()).keys()).map(({ url }) => url.slice(BASE.length)),
    async read(name) {
      const response = await (await cache()).match(BASE + name)
      return response && new Uint8Array(await response.arrayBuffer())
    },
    write: async (name, bytes) => (await cache()).put(BASE + name, new Response(bytes as BodyInit)),
    remove: async name => (await cache()).delete(BASE + name),
  }
}
