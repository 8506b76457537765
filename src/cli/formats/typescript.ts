// The TypeScript type of the rows that a schema gives.
import type { DataType, Field } from '../../common/data-type.ts'
import { resolveForm, type ValueForm } from '../../vectors/values/form.ts'
import type { ValueOptions } from '../../vectors/vector.ts'
import { escapeControls } from '../output/terminal.ts'

/** Declares `Row`. Names are the only text from the file, and any but a plain identifier is a string literal. */
export function rowDeclaration(fields: readonly Field[], options: ValueOptions): string {
  const chosen = Object.entries(options)
    .filter(([, choice]) => choice !== undefined)
    .map(([name, choice]) => `${name}: ${typeof choice === 'string' ? `'${choice}'` : choice}`)
  const call = `open<Row>(source${chosen.length > 0 ? `, { values: { ${chosen.join(', ')} } }` : ''})`
  return `/** A row of \`${call}\`. */\nexport type Row = ${objectType(fields, resolveForm(options), '')}`
}

function objectType(fields: readonly Field[], form: ValueForm, indent: string): string {
  if (fields.length === 0) return 'Record<string, never>'
  const members = fields.map(field => {
    const key = /^[A-Za-z_$][\w$]*$/.test(field.name) ? field.name : escapeControls(JSON.stringify(field.name))
    return `${indent}  ${key}: ${fieldType(field, form, `${indent}  `)}\n`
  })
  return `{\n${members.join('')}${indent}}`
}

function fieldType({ type, nullable }: Field, form: ValueForm, indent: string): string {
  const text = valueType(type, form, indent)
  return nullable && type.kind !== 'null' && type.kind !== 'variant' ? `${text} | null` : text
}

function valueType(type: DataType, form: ValueForm, indent: string): string {
  switch (type.kind) {
    case 'null':
    case 'boolean':
    case 'string':
      return type.kind
    case 'uuid':
      return 'string'
    case 'int8':
    case 'int16':
    case 'int32':
    case 'uint8':
    case 'uint16':
    case 'uint32':
      return 'number'
    case 'int64':
    case 'uint64':
      return form.int64
    case 'float16':
    case 'float32':
    case 'float64':
      return form.json ? "number | 'NaN' | 'Infinity' | '-Infinity' | '-0'" : 'number'
    case 'decimal':
      return form.decimals
    case 'date':
      return { date: 'Date', iso: 'string', raw: 'number' }[form.temporal]
    case 'timestamp':
      return { date: 'Date', iso: 'string', raw: form.int64 }[form.temporal]
    case 'time':
      return form.temporal === 'iso' ? 'string' : type.unit === 'ms' ? 'number' : form.int64
    case 'binary':
    case 'fixedBinary':
    case 'interval':
    case 'geometry':
    case 'geography':
      return form.json ? 'string' : 'Uint8Array'
    case 'variant':
      return 'unknown'
    case 'struct':
      return objectType(type.fields, form, indent)
    case 'list':
      return `Array<${fieldType(type.item, form, indent)}>`
    case 'map': {
      const [key, value] = [type.key, type.value].map(field => fieldType(field, form, indent))
      if (form.maps === 'object') return `Record<string, ${value}>`
      return form.maps === 'map' ? `Map<${key}, ${value}>` : `Array<[${key}, ${value}]>`
    }
  }
}
