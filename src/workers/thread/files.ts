// A worker's own view of a file that its coordinator has opened.
import { locate, type ParquetError } from '../../common/errors.ts'
import { createCounters } from '../../common/metrics.ts'
import type { DecryptionOptions } from '../../crypto/options.ts'
import { asRowGroup, providerFor } from '../../dataset/file-reference.ts'
import { HttpClient } from '../../io/http/client.ts'
import type { HttpFile } from '../../io/http/http-file.ts'
import { listUrl } from '../../io/http/list-url.ts'
import { objectSource } from '../../io/object-source.ts'
import { type FileSource, fileChanged } from '../../io/source.ts'
import type { Member, Partition } from '../../scan/provider.ts'
import { memberAs } from '../../tables/rows/table-partitions.ts'
import type { Link } from '../link.ts'
import type { BytesRequest, DecodeSetup, FileSetup } from '../protocol.ts'

/** Opens a local file. Only Node's worker script has one. */
export type OpenPath = (path: string) => FileSource

export interface WorkerFile {
  readonly member: Member
  readonly rowGroups: ReadonlyMap<number, Partition>
}

export async function openFile(
  file: FileSetup,
  { schema, limits, reading, decryption }: DecodeSetup,
  link: Link,
  openPath: OpenPath | undefined,
  signal: AbortSignal,
): Promise<WorkerFile> {
  const source = sourceOf(file, await ownSource(file, openPath), link)
  const provider = providerFor(file.place, source, schema, limits, {
    ...reading,
    decryption: decryptionOf(decryption, link),
  })
  const member = memberAs(provider, file.layout)
  // The coordinator has counted the footer.
  const partitions = await member.partitions({ counters: createCounters(), signal })
  return { member, rowGroups: new Map(partitions.map(partition => [asRowGroup(partition).index, partition])) }
}

function decryptionOf(setup: DecodeSetup['decryption'], link: Link): DecryptionOptions | undefined {
  if (!setup?.hasRetriever) return setup
  const keyRetriever = (metadata: Uint8Array): Promise<Uint8Array> =>
    link.call<Uint8Array>('key', metadata).catch((error: ParquetError) => Promise.reject(error.cause))
  return { ...setup, keyRetriever }
}

async function ownSource({ access, place }: FileSetup, openPath?: OpenPath): Promise<FileSource | undefined> {
  if (!access) return undefined
  if ('url' in access) {
    const [{ source }] = listUrl(access.url, undefined, new HttpClient(access)).files
    ;(source as HttpFile).resume(place.byteLength, access.validators)
    return source
  }
  if (!('path' in access)) return objectSource('blob' in access ? access.blob : access.bytes)
  const source = openPath?.(access.path)
  await source?.open()
  if (source?.version !== place.version) throw fileChanged(place.name)
  return source
}

function sourceOf({ id, place, remote, tail }: FileSetup, own: FileSource | undefined, link: Link): FileSource {
  const { name, byteLength, version } = place
  const tailStart = byteLength - tail.length
  return {
    name,
    byteLength,
    version,
    remote,
    identity: undefined,
    locator: own?.locator,
    readInto: own?.readInto?.bind(own),
    checkUnchanged: own?.readInto && own.checkUnchanged?.bind(own),
    async open() {},
    async read(offset, length, signal, needed) {
      if (offset >= tailStart) return tail.subarray(offset - tailStart, offset - tailStart + length)
      if (own) return own.read(offset, length, signal)
      const request: BytesRequest = {
        file: id,
        offset,
        length,
        needed: needed?.map(({ start, end }) => ({ start, end })),
      }
      return link.call<Uint8Array>('bytes', request).catch(error => Promise.reject(locate(error, { file: name })))
    },
  }
}
