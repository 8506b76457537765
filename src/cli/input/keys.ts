// Reads decryption keys from a file or the environment, never from the command line, which other users can see. No
// message quotes a key.
import { readFileSync } from 'node:fs'
import type { DecryptionOptions } from '../../crypto/options.ts'
import { systemReason, UsageError } from '../failure.ts'

const MEMBERS = ['footerKey', 'columnKeys', 'keysByMetadata', 'aadPrefix']

export function loadKeys(path: string | undefined): DecryptionOptions | undefined {
  const { INTARSIA_KEYS, INTARSIA_FOOTER_KEY } = process.env
  const text = path === undefined ? INTARSIA_KEYS : readKeyFile(path)
  const keys = text === undefined || (text === '' && path === undefined) ? undefined : parseKeys(text)
  if (!INTARSIA_FOOTER_KEY || keys?.footerKey) return keys
  return { ...keys, footerKey: parseKey(INTARSIA_FOOTER_KEY, 'INTARSIA_FOOTER_KEY') }
}

function readKeyFile(path: string): string {
  try {
    // TextDecoder drops a byte-order mark.
    return new TextDecoder().decode(readFileSync(path))
  } catch (error) {
    throw new UsageError(`Cannot read the file given with --keys: ${systemReason(error)}`)
  }
}

function parseKeys(text: string): DecryptionOptions {
  let parsed: unknown
  try {
    parsed = JSON.parse(text)
  } catch {
    // JSON.parse's own message is left out, because it quotes the text, and so may show a key.
    throw new UsageError(
      'The keys are not valid JSON in UTF-8, which has no comments or trailing commas; expected an object such as {"footerKey": "HEX"}',
    )
  }
  const members = objectOf(parsed, 'The keys')
  if (Object.keys(members).some(name => !MEMBERS.includes(name))) {
    throw new UsageError(`The keys have an unknown member; the members are ${MEMBERS.join(', ')}`)
  }
  const { footerKey, columnKeys = {}, keysByMetadata, aadPrefix } = members
  if (aadPrefix !== undefined && typeof aadPrefix !== 'string') throw new UsageError('aadPrefix must be a string')
  const byMetadata = keysByMetadata === undefined ? undefined : keysIn(keysByMetadata, 'keysByMetadata')
  return {
    footerKey: footerKey === undefined ? undefined : parseKey(footerKey, 'footerKey'),
    columnKeys: Object.fromEntries(keysIn(columnKeys, 'columnKeys')),
    aadPrefix,
    // A key that is not listed gives undefined, for which the library raises its own error.
    keyRetriever: byMetadata && (metadata => byMetadata.get(Buffer.from(metadata).toString()) as Uint8Array),
  }
}

function objectOf(value: unknown, subject: string): Record<string, unknown> {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Record<string, unknown>
  throw new UsageError(`${subject} must be a JSON object`)
}

function keysIn(value: unknown, subject: string): Map<string, Uint8Array> {
  const entries = Object.entries(objectOf(value, subject))
  return new Map(entries.map(([name, key]) => [name, parseKey(key, `Each key in ${subject}`)]))
}

function parseKey(text: unknown, subject: string): Uint8Array {
  const [, hex, base64] = /^(?:((?:[\da-f]{2})+)|base64:([\w+/-]+=*))$/i.exec(String(text).trim()) ?? []
  const key = hex ? Buffer.from(hex, 'hex') : Buffer.from(base64 ?? '', 'base64')
  if (typeof text === 'string' && [16, 24, 32].includes(key.length)) return new Uint8Array(key)
  throw new UsageError(`${subject} must be 16, 24 or 32 bytes, in hex or as base64:TEXT`)
}
