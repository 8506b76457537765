// Turns paths as users write them into FieldPaths.
import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { badQuery } from '../common/errors.ts'
import { type FieldPath, ITEM, VALUE } from '../common/field-path.ts'
import { splitPath } from '../common/split-path.ts'
import { whyCutAway } from '../common/variant-paths.ts'
import { findByName } from './find-by-name.ts'

/**
 * Dotted text (parts may be "quoted"), or exact names. An exact top-level name wins over a dotted reading.
 * Lists are transparent (`items.price`). A path through a map goes into its values, and the keys are kept.
 */
export type Path = string | readonly string[]

/** Resolves a user's path up to the last field named, even a list or a map. In a variant, any name is a key. */
export function resolvePath(schema: readonly Field[], path: Path): FieldPath {
  const names = namesOf(schema, path)
  const steps: string[] = []
  let type: DataType = { kind: 'struct', fields: schema }
  for (const [position, name] of names.entries()) {
    const named = type
    while (type.kind === 'list' || type.kind === 'map') {
      steps.push(type.kind === 'list' ? ITEM : VALUE)
      type = type.kind === 'list' ? type.item.type : type.value.type
    }
    if (type.kind === 'variant') {
      const problem = whyCutAway(type, names.slice(position))
      if (problem) throw badQuery(`Unknown column "${names.join('.')}": ${problem}`)
      return [...steps, ...names.slice(position)]
    }
    const field: Field | undefined = type.kind === 'struct' ? findByName(type.fields, name) : undefined
    if (!field) throw badQuery(`Unknown column "${names.join('.')}"${adviceOn(names, position, named, type)}`)
    steps.push(name)
    type = field.type
  }
  return steps
}

function namesOf(schema: readonly Field[], path: Path): readonly string[] {
  if (typeof path === 'string') return findByName(schema, path) ? [path] : splitPath(path)
  if (Array.isArray(path) && path.length > 0 && path.every(name => typeof name === 'string')) return path
  throw badQuery('A column path must be a string, or an array of one or more strings')
}

/**
 * The advice that ends the error for `names[position]`, which was not found in `inner`. `inner` is `named` without its
 * lists and maps.
 */
function adviceOn(names: readonly string[], position: number, named: DataType, inner: DataType): string {
  const parent = names.slice(0, position).map(quoteName)
  if (inner.kind !== 'struct') return `: ${parent.join('.')} is ${describeType(named)}, which has no fields`
  const known = inner.fields.map(field => field.name)
  const nearest = nearestName(names[position], known)
  if (nearest !== undefined) {
    const meant = [...parent, quoteName(nearest)].join('.')
    return `. Did you mean ${meant.includes('"') ? meant : `"${meant}"`}?`
  }
  const listed = known.slice(0, 12).map(quoteName).join(', ') + (known.length > 12 ? ', ...' : '')
  return `. ${position === 0 ? 'The columns' : `The fields of ${parent.join('.')}`} are: ${listed || 'none'}`
}

/** The name that is fewest edits away, whatever the case, unless even that one is mostly different. */
export function nearestName(name: string, names: Iterable<string>): string | undefined {
  const fold = (text: string) => text.slice(0, 64).toLowerCase()
  const wanted = fold(name)
  let nearest: string | undefined
  let least = Number.POSITIVE_INFINITY
  for (const candidate of names) {
    const folded = fold(candidate)
    if (Math.abs(folded.length - wanted.length) >= least) continue
    const distance = editDistance(wanted, folded)
    if (distance < least && distance <= Math.max(2, wanted.length, folded.length) / 2) {
      nearest = candidate
      least = distance
    }
  }
  return nearest
}

/** Counts the insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
function editDistance(a: string, b: string): number {
  let older: number[] = []
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j)
  for (let i = 1; i <= a.length; i++) {
    const row = [i]
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1))
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1)
    }
    older = previous
    previous = row
  }
  return previous[b.length]
}

export function quoteName(name: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`
}
