// Finds the newest metadata file of an Iceberg table. A catalog would know; a folder only allows a good guess.
import { inflate } from '#platform/tables/encodings/inflate'
import { badQuery, corrupt, ParquetError } from '../../common/errors.ts'
import { decodeText, expectObject, type JsonObject, parseExactJson } from '../encodings/json.ts'
import { tooLarge, type WholeFile } from '../storage/folder.ts'
import { readNumbered } from '../storage/in-order.ts'
import type { TableRequest } from '../table.ts'

const FOLDER = 'metadata'
const HINT = 'version-hint.text'
const ENDINGS = ['.metadata.json', '.gz.metadata.json', '.metadata.json.gz']
const METADATA_NAME = /^[^.].*\.metadata\.json(\.gz)?$/s
const NUMBERED = /^(?:v(\d+)|(\d+)(?:-.*?)?)(?:(?:\.gz)?\.metadata\.json|\.metadata\.json\.gz)$/

export function readMetadataFile(request: TableRequest, path: string): Promise<JsonObject> {
  return request.folder.read(path, request.scope.signal, file => parseMetadata(file, request))
}

/** Undefined if the folder holds no Iceberg table that can be found. */
export async function findMetadata(request: TableRequest): Promise<JsonObject | undefined> {
  const { folder, scope } = request
  const names = await folder.root.list(FOLDER, scope.signal)
  const text = !names || names.includes(HINT) ? await folder.readHint(`${FOLDER}/${HINT}`, scope.signal) : undefined
  // However a hint spells `vN`, it gives only a number to start from, since later files may be there.
  const hint = text?.trim().replace(/^v(\d+)(?:(?:\.gz)?\.metadata\.json(?:\.gz)?)?$/, '$1') || undefined
  if (!names) return probeMetadata(request, hint)
  const name = chooseListed(names, hint)
  return name === undefined ? undefined : readMetadataFile(request, `${FOLDER}/${name}`)
}

function chooseListed(names: readonly string[], hint: string | undefined): string | undefined {
  const hintedNumber = /^\d+$/.test(hint ?? '') ? Number(hint) : -1
  const named =
    hintedNumber < 0 && hint && ['', ...ENDINGS].map(ending => hint + ending).find(name => names.includes(name))
  if (named) return named
  const all = names.filter(name => METADATA_NAME.test(name))
  const numberOf = (name: string): number => {
    const [, ofFileSystem, ofCatalog] = NUMBERED.exec(name) ?? []
    return Number(ofFileSystem ?? ofCatalog ?? -1)
  }
  const highest = all.reduce((most, name) => Math.max(most, numberOf(name)), -1)
  if (highest < hintedNumber || (hint && hintedNumber < 0 && highest < Number.parseInt(hint, 10)))
    throw hintedIsMissing(hint)
  const newest = all.filter(name => numberOf(name) === highest).sort()
  if (newest.length <= 1) return newest[0]
  throw badQuery(`${newest[0]} and ${newest[1]} may each be the current metadata; open the one that the catalog names`)
}

/** Where the store does not list: the file that the hint names, or the last of those numbered from it on. */
async function probeMetadata(request: TableRequest, hint: string | undefined): Promise<JsonObject | undefined> {
  const { folder, scope } = request
  const fetch = (name: string) =>
    folder.readIfPresent(`${FOLDER}/${name}`, scope.signal, file => parseMetadata(file, request))
  // Anything but a plain name is no hint, such as the page that some hosts give for a missing file.
  const stem = hint && /^[\w.-]+$/.test(hint) ? hint.replace(/(\.gz)?\.metadata\.json(\.gz)?$/, '') : undefined
  const number = /^\d+$/.test(stem ?? '1') ? Number(stem ?? 1) : undefined
  const fetchAnyEnding = async (start: string): Promise<JsonObject | undefined> => {
    for (const name of ENDINGS.map(ending => start + ending)) {
      const metadata = await fetch(name)
      if (metadata) return metadata
    }
    return undefined
  }
  if (stem) folder.hasLog = true
  const newest =
    number === undefined ? await fetchAnyEnding(stem as string) : await lastNumbered(number, fetchAnyEnding)
  if (!newest && stem) throw hintedIsMissing(stem)
  return newest
}

/** The last of the files from `v<first>` on. Only that one is kept, since each lists the snapshots of those before it. */
async function lastNumbered(
  first: number,
  fetch: (stem: string) => Promise<JsonObject | undefined>,
): Promise<JsonObject | undefined> {
  let last: { number: number; metadata: JsonObject } | undefined
  const { found, gap } = await readNumbered(first, Number.POSITIVE_INFINITY, async number => {
    const metadata = await fetch(`v${number}`)
    if (metadata && number > (last?.number ?? -1)) last = { number, metadata }
    return metadata && number
  })
  if (gap) throw corrupt(`The metadata file v${first + found.length} is missing, but a later one is there`)
  return last?.metadata
}

function hintedIsMissing(hint: string | undefined): ParquetError {
  return new ParquetError('IO', `${HINT} names the metadata file ${hint}, which is missing`)
}

function parseMetadata({ bytes }: WholeFile, { limits }: TableRequest): JsonObject {
  const plain = bytes[0] === 0x1f && bytes[1] === 0x8b ? inflate(bytes, 'gzip', limits.footerBytes) : bytes
  if (!plain) throw tooLarge(limits)
  return expectObject(parseExactJson(decodeText(plain), 'The metadata'), 'The metadata')
}
