import { serverWith } from './helpers.ts'

/** A store with one bucket, `b`, that holds `objects` by key. It checks no signature. */
export function storeWith(objects, tamper?) {
  const files = new Proxy({}, { get: (_, path: string) => objects[path.slice('b/'.length)] })
  return serverWith(files, (reply, request) => {
    const prefix = new URLSearchParams(request.search).get('prefix')
    if (prefix !== null) {
      const keys = Object.keys(objects).filter(key => key.startsWith(prefix))
      const contents = keys.map(key => `<Contents><Key>${key}</Key><Size>${objects[key].length}</Size></Contents>`)
      Object.assign(reply, { status: 200, body: `<ListBucketResult>${contents.join('')}</ListBucketResult>` })
    }
    return tamper?.(reply, request)
  })
}
