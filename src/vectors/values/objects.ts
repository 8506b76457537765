import type { Field } from '../../common/data-type.ts'
import { generate } from './generate.ts'

/** Builds objects: field f of object i is `columns[f][i]`. Each goes to `target[at + i]`, unless that is null. */
type ObjectBuilder = (columns: readonly unknown[][], count: number, target: unknown[], at: number) => void

const CACHED_SHAPES = 512
/** Wider objects are hash tables however they are made. */
const MAX_GENERATED_FIELDS = 1000

const byFields = new WeakMap<readonly Field[], ObjectBuilder>()
const byNames = new Map<string, ObjectBuilder>()

export function objectBuilder(fields: readonly Field[]): ObjectBuilder {
  let builder = byFields.get(fields)
  if (builder) return builder
  const names = fields.map(field => field.name)
  const shape = JSON.stringify(names)
  builder = byNames.get(shape)
  if (!builder) {
    builder = generatedBuilder(names) ?? plainBuilder(names)
    if (byNames.size >= CACHED_SHAPES) byNames.clear()
    byNames.set(shape, builder)
  }
  byFields.set(fields, builder)
  return builder
}

/** Compiles a builder with an object literal. Names come from files, so they enter the code only as JSON strings. */
function generatedBuilder(names: readonly string[]): ObjectBuilder | undefined {
  if (names.length > MAX_GENERATED_FIELDS) return undefined
  // In a literal, "__proto__" sets the prototype unless it is a computed key.
  const keyOf = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name))
  const locals = names.map((_, f) => `const c${f}=columns[${f}];`).join('')
  const members = names.map((name, f) => `${keyOf(name)}:c${f}[i]`).join()
  const body = `${locals}for(let i=0;i<count;i++)if(target[at+i]!==null)target[at+i]={${members}}`
  return generate<ObjectBuilder>(['columns', 'count', 'target', 'at'], body)
}

function plainBuilder(names: readonly string[]): ObjectBuilder {
  // The copy already owns every name, so no assignment reaches a setter such as __proto__.
  const template = Object.fromEntries(names.map(name => [name, null]))
  return (columns, count, target, at) => {
    for (let i = 0; i < count; i++) {
      if (target[at + i] === null) continue
      const object: Record<string, unknown> = { ...template }
      for (let f = 0; f < names.length; f++) object[names[f]] = columns[f][i]
      target[at + i] = object
    }
  }
}

/** Assigns like `object[name] = value`, but always as an own property. */
export function setOwn(object: Record<string, unknown>, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true })
}
