// JSON as table logs hold it: numbers may have more digits than a double keeps, and nothing about its shape is trusted.
import { corrupt } from '../../common/errors.ts'

export type JsonObject = Readonly<Record<string, unknown>>

const LONG_NUMBER = /[\d.]{16}/
/**
 * A stretch without long numbers, and the number after it. The stretch is bounded to spare the matcher's stack, and a
 * string need not be closed, so that the search stays linear in damaged text.
 */
const UP_TO_LONG_NUMBER =
  /((?:"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\d-]+|-?(?![\d.]{16})\d[\d.eE+-]*){0,256})(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)?/g
const decoder = /* @__PURE__ */ new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes)
  } catch {
    throw corrupt('The text is not valid UTF-8')
  }
}

/** Parses JSON whose numbers all fit a double. `what` names the text in errors. */
export function parseJson(text: string, what: string): unknown {
  try {
    // An editor may have put a byte order mark in front.
    return JSON.parse(text.trimStart())
  } catch {
    throw corrupt(`${what} is not valid JSON`)
  }
}

/** Parses JSON and gives each number of 16 or more digits as its text, which `JSON.parse` would round. */
export function parseExactJson(text: string, what: string): unknown {
  const quote = (match: string, before: string, number = ''): string =>
    LONG_NUMBER.test(number) ? `${before}"${number}"` : match
  return parseJson(text.replace(UP_TO_LONG_NUMBER, quote), what)
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** An own member of what may be an object. A column may be named `constructor`. */
export function memberOf(value: unknown, name: string): unknown {
  return isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined
}

export function expectObject(value: unknown, what: string): JsonObject {
  if (isObject(value)) return value
  throw corrupt(`${what} is missing or is not an object`)
}

export function expectArray(value: unknown, what: string): readonly unknown[] {
  if (Array.isArray(value)) return value
  throw corrupt(`${what} is missing or is not a list`)
}

export function expectText(value: unknown, what: string): string {
  if (typeof value === 'string') return value
  throw corrupt(`${what} is missing or is not text`)
}

/** A count, a size or an id: a whole number from 0 that a double holds exactly. */
export function expectCount(value: unknown, what: string): number {
  const count = countOf(value)
  if (count !== undefined) return count
  throw corrupt(`${what} is missing or is not a whole number from 0`)
}

/** Undefined for anything but a whole number from 0. */
export function countOf(value: unknown): number | undefined {
  const count = typeof value === 'bigint' ? Number(value) : value
  return Number.isSafeInteger(count) && (count as number) >= 0 ? (count as number) : undefined
}
