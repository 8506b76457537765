// Turning millions of rows into objects is mostly garbage collection. V8 learns which literals in the code make
// long-lived objects and then allocates those in the old generation, where they are never copied. So objects are made by
// literals, in code that is generated because their shapes are known only at run time.
import type { Field } from '../../common/data-type.ts'

/** Builds objects: field f of object i is `columns[f][i]`. Each goes to `target[at + i]`, unless that is null. */
type ObjectBuilder = (columns: readonly unknown[][], count: number, target: unknown[], at: number) => void
type Plain = Record<string, unknown>

const CACHED_SHAPES = 512
/** V8 makes a wider literal no faster than a copy, and takes long to compile it. */
const MAX_GENERATED_FIELDS = 127
/** The fields that V8 reserves room for in an object whose constructor does not name them. */
const MAX_CONSTRUCTED_FIELDS = 10

/** The values that a schema's builder takes before it is first compiled anew. Each later wait is 8 times as long. */
const FIRST_RENEWAL = 2 ** 20

const byFields = new WeakMap<readonly Field[], ObjectBuilder>()
const byNames = new Map<string, ObjectBuilder>()
let mayGenerate = true
let generations = 0

export function objectBuilder(fields: readonly Field[]): ObjectBuilder {
  let builder = byFields.get(fields)
  if (!builder) {
    builder = renewingBuilder(fields.map(field => field.name))
    byFields.set(fields, builder)
  }
  return builder
}

/**
 * V8 never revises its verdict that a literal's objects die young, and often reaches it by mistake while the heap is
 * small. So a large conversion gets a new literal now and then.
 */
function renewingBuilder(names: readonly string[]): ObjectBuilder {
  const shape = JSON.stringify(names)
  const keep = (builder: ObjectBuilder): ObjectBuilder => {
    // After an object of nulls, V8 keeps any value in a field by reference. It would else box each number anew.
    builder(Array(names.length).fill([null]), 1, [], 0)
    if (byNames.size >= CACHED_SHAPES) byNames.clear()
    byNames.set(shape, builder)
    return builder
  }
  let build = byNames.get(shape) ?? keep(generatedBuilder(names) ?? plainBuilder(names))
  let values = 0
  let renewal = FIRST_RENEWAL
  return (columns, count, target, at) => {
    build(columns, count, target, at)
    values += count * names.length
    if (values < renewal) return
    renewal *= 8
    build = keep(generatedBuilder(names) ?? build)
  }
}

/** Compiles a builder with an object literal. Names come from files, so they enter the code only as JSON strings. */
function generatedBuilder(names: readonly string[]): ObjectBuilder | undefined {
  if (!mayGenerate || names.length > MAX_GENERATED_FIELDS) return undefined
  // In a literal, "__proto__" sets the prototype unless it is a computed key.
  const keyOf = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name))
  const locals = names.map((_, f) => `const c${f}=columns[${f}];`).join('')
  const members = names.map((name, f) => `${keyOf(name)}:c${f}[i]`).join()
  // The number keeps V8 from reusing an earlier function with the same text.
  const body = `${locals}for(let i=0;i<count;i++)if(target[at+i]!==null)target[at+i]={${members}};${generations++}`
  try {
    return new Function('columns', 'count', 'target', 'at', body) as ObjectBuilder
  } catch {
    // A Content-Security-Policy or the runtime forbids it. A browser may report each refusal, so this is the last.
    mayGenerate = false
    return undefined
  }
}

function plainBuilder(fieldNames: readonly string[]): ObjectBuilder {
  const template = Object.fromEntries(fieldNames.map(name => [name, null]))
  // Strings that have come out of an object are interned, and V8 looks those up without hashing them.
  const names = fieldNames.map(name => Object.keys({ [name]: 0 })[0])
  // A copy already owns every name, so no assignment to it reaches an inherited setter such as __proto__.
  if (names.length > MAX_CONSTRUCTED_FIELDS || names.some(name => name in {})) {
    return (columns, count, target, at) => {
      for (let i = at; i < at + count; i++) if (target[i] !== null) target[i] = { ...template }
      for (let f = 0; f < names.length; f++) {
        const name = names[f]
        const column = columns[f]
        for (let i = 0; i < count; i++) {
          const object = target[at + i] as Plain | null
          if (object !== null && column[i] !== null) object[name] = column[i]
        }
      }
    }
  }
  // V8 copies objects slowly once it has seen a few shapes, but it fits each constructor's objects to their fields.
  function Row(this: Plain, columns: readonly unknown[][], i: number): void {
    for (let f = 0; f < names.length; f++) this[names[f]] = columns[f][i]
  }
  Row.prototype = Object.prototype
  const PlainRow = Row as unknown as new (columns: readonly unknown[][], i: number) => Plain
  return (columns, count, target, at) => {
    for (let i = 0; i < count; i++) if (target[at + i] !== null) target[at + i] = new PlainRow(columns, i)
  }
}

/** Assigns like `object[name] = value`, but always as an own property. */
export function setOwn(object: Plain, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true })
}
