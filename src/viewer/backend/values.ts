// Values as the page shows them. They are read straight from vectors, and only as far as they are looked at.

import { bytesAt } from '../../variant/binary.ts'
import { shortestFloat32 } from '../../vectors/values/scalars.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { Cell, DisplayToken, DisplayTokenKind } from '../protocol.ts'
import { quoted, shown } from '../text.ts'

export type DisplayValue = LeafValue | NestedValue

interface LeafValue {
  readonly kind: DisplayTokenKind
  /** The value's text. That of a string or a field's name is not yet escaped. */
  readonly text: LazyText
}

/** A string, or bytes whose hex digits are made only for the part that is shown. */
interface LazyText {
  readonly length: number
  slice(start: number, end: number): string
}

interface NestedValue {
  readonly kind: 'list' | 'struct' | 'map'
  readonly count: number
  childAt(index: number): DisplayValue
  keyAt(index: number): DisplayValue
}

/** Longer strings and bytes open into pieces of this many characters. */
const PIECE = 2000
const NULL: LeafValue = { kind: 'null', text: 'null' }
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))

const indexKey = (index: number): LeafValue => ({ kind: 'number', text: String(index) })
const nameKey = (name: string): LeafValue => ({ kind: 'key', text: name })

function bytesValue(bytes: Uint8Array): LeafValue {
  const slice = (start: number, end: number): string => {
    // The text is counted in pairs of characters: first the prefix 0x, then one pair for each byte.
    const length = Math.min(bytes.length + 1, Math.ceil(end / 2)) - (start >> 1)
    const pairs = Array.from({ length }, (_, i) => HEX[bytes[(start >> 1) + i - 1]] ?? '0x')
    return pairs.join('').slice(start % 2, (start % 2) + end - start)
  }
  return { kind: 'bytes', text: { length: 2 + 2 * bytes.length, slice } }
}

export function valueAt(vector: Vector, row: number): DisplayValue {
  if (vector.isNull(row)) return NULL
  switch (vector.kind) {
    case 'dictionary':
      return valueAt(vector.dictionary, vector.indices[row])
    case 'list':
    case 'map': {
      const start = vector.offsets[row]
      return {
        kind: vector.kind,
        count: vector.offsets[row + 1] - start,
        childAt: index => valueAt(vector.kind === 'list' ? vector.child : vector.values, start + index),
        keyAt: vector.kind === 'list' ? indexKey : index => valueAt(vector.keys, start + index),
      }
    }
    case 'struct': {
      const fields = vector.type.kind === 'struct' ? vector.type.fields : []
      return {
        kind: 'struct',
        count: fields.length,
        childAt: index => valueAt(vector.children[index], vector.structOffsets?.[row] ?? row),
        keyAt: index => nameKey(fields[index].name),
      }
    }
    case 'string':
      try {
        return { kind: 'string', text: utf8.decode(bytesAt(vector, row)) }
      } catch {
        // A string that is not UTF-8 is shown as bytes, since replacement characters would hide what is stored.
        return bytesValue(bytesAt(vector, row))
      }
    case 'float32':
      return plainValue(shortestFloat32(vector.values[row]))
    case 'decimal':
      return { kind: 'number', text: vector.get(row) as string }
    case 'uuid':
      return { kind: 'bytes', text: vector.get(row) as string }
    case 'date':
    case 'time':
    case 'timestamp':
      return { kind: 'temporal', text: String(vector.get(row, { temporal: 'iso' })) }
    default:
      return plainValue(vector.get(row, { temporal: 'iso' }))
  }
}

/** Numbers, booleans, bytes, and whatever a variant holds. */
function plainValue(value: unknown): DisplayValue {
  if (value === null) return NULL
  if (value instanceof Uint8Array) return bytesValue(value)
  if (typeof value === 'string') return { kind: 'string', text: value }
  if (typeof value === 'boolean') return { kind: 'boolean', text: String(value) }
  if (typeof value !== 'object') return { kind: 'number', text: Object.is(value, -0) ? '-0' : String(value) }
  if (Array.isArray(value)) {
    return { kind: 'list', count: value.length, childAt: index => plainValue(value[index]), keyAt: indexKey }
  }
  const entries = Object.entries(value)
  return {
    kind: 'struct',
    count: entries.length,
    childAt: index => plainValue(entries[index][1]),
    keyAt: index => nameKey(entries[index][0]),
  }
}

/** Where to cut the text: at `at`, or just before if that would part a surrogate pair. */
function cutAt(text: LazyText, at: number): number {
  return (text.slice(at, at + 1).charCodeAt(0) & 0xfc00) === 0xdc00 ? at - 1 : at
}

export function countChildren(value: DisplayValue): number {
  if ('count' in value) return value.count
  return value.text.length > PIECE + 1 ? Math.ceil(value.text.length / PIECE) : 0
}

export function childOf(value: DisplayValue, index: number): { label: string; value: DisplayValue } {
  if ('count' in value) return { label: textOf(value.keyAt(index), PIECE), value: value.childAt(index) }
  const { kind, text } = value
  const piece = text.slice(cutAt(text, index * PIECE), cutAt(text, (index + 1) * PIECE))
  return { label: `part ${index + 1}`, value: { kind, text: piece } }
}

/** One line of about `room` characters at most. An ellipsis stands for what is left out. */
function tokensOf(root: DisplayValue, room: number): DisplayToken[] {
  const tokens: DisplayToken[] = []
  const add = (kind: DisplayTokenKind, text: string): void => {
    tokens.push([kind, text])
    room -= text.length
  }
  const write = (value: DisplayValue): void => {
    if (!('count' in value)) {
      const text = value.text.slice(0, cutAt(value.text, Math.min(Math.max(room, 80), value.text.length)))
      if (value.kind === 'key') add('key', shown(text))
      else if (value.kind !== 'string') add(value.kind, text)
      else if (value === root && shown(text) === text) add('text', text)
      else add('string', quoted(text))
      if (text.length < value.text.length) add('mark', '…')
      return
    }
    add('mark', value.kind === 'list' ? '[' : '{')
    let index = 0
    for (; index < value.count && room > 0; index++) {
      if (index > 0) add('mark', ', ')
      if (value.kind !== 'list') {
        write(value.keyAt(index))
        add('mark', ': ')
      }
      write(value.childAt(index))
    }
    if (index < value.count) add('mark', index > 0 ? ', …' : '…')
    add('mark', value.kind === 'list' ? ']' : '}')
  }
  write(root)
  return tokens
}

/** The whole value as text: JSON for a nested value, and a string as it is, without quotes or escapes. */
export function wholeText(value: DisplayValue): string {
  return 'count' in value ? jsonOf(value) : value.text.slice(0, value.text.length)
}

/** A value as JSON. A map is an object if its keys are distinct strings, and else a list of pairs. */
function jsonOf(value: DisplayValue): string {
  if (!('count' in value)) {
    const text = wholeText(value)
    const isBare = value.kind === 'number' ? survivesJson(text) : value.kind === 'null' || value.kind === 'boolean'
    return isBare ? text : JSON.stringify(text)
  }
  const items = Array.from({ length: value.count }, (_, i) => jsonOf(value.childAt(i)))
  if (value.kind === 'list') return `[${items.join(', ')}]`
  const keys = items.map((_, i) => value.keyAt(i))
  const names = keys.map(jsonOf)
  const isObject =
    value.kind === 'struct' || (keys.every(({ kind }) => kind === 'string') && new Set(names).size === names.length)
  const entries = items.map((item, i) => (isObject ? `${names[i]}: ${item}` : `[${names[i]}, ${item}]`)).join(', ')
  return isObject ? `{${entries}}` : `[${entries}]`
}

/** Whether a parser that makes doubles keeps every digit of a number. NaN and the infinities are no JSON numbers. */
function survivesJson(text: string): boolean {
  const number = Number(text)
  return Number.isFinite(number) && (String(number) === text || text.replace(/\D/g, '').length <= 15)
}

function textOf(value: DisplayValue, room: number): string {
  return tokensOf(value, room)
    .map(([, text]) => text)
    .join('')
}

export function cellOf(value: DisplayValue, room: number): Cell {
  return { tokens: tokensOf(value, room), children: countChildren(value) }
}

/** The value for the inspector: whole, unless it has children to show the rest. */
export function detailOf(value: DisplayValue): Cell {
  return cellOf(value, countChildren(value) > 0 ? 80 : PIECE + 1)
}
