// Brings the metadata that describes a file's columns into line with the columns that are exported.
import type * as arrow from 'apache-arrow'
import { parseObject } from '../common/parse-object.ts'

type Json = Record<string, unknown>

/** A schema's metadata, without what pandas and GeoParquet say of columns that are gone or have been `converted`. */
export function metadataFor(
  original: arrow.Schema | undefined,
  names: ReadonlySet<string>,
  converted: ReadonlySet<string>,
): Map<string, string> {
  const metadata = new Map(original?.metadata)
  if (converted.size === 0 && original?.fields.every(({ name }) => names.has(name))) return metadata
  const pandas = parseObject(metadata.get('pandas'))
  if (pandas) metadata.set('pandas', JSON.stringify(pandasFor(pandas, names, converted)))
  const geo = parseObject(metadata.get('geo'))
  const columns = Object.entries(geo?.columns ?? {}).filter(([name]) => names.has(name))
  if (geo && columns.length > 0) {
    const primary = names.has(geo.primary_column as string) ? geo.primary_column : columns[0][0]
    metadata.set('geo', JSON.stringify({ ...geo, primary_column: primary, columns: Object.fromEntries(columns) }))
  } else if (geo) metadata.delete('geo')
  return metadata
}

function pandasFor(pandas: Json, names: ReadonlySet<string>, converted: ReadonlySet<string>): Json {
  const { columns, index_columns: indexes } = pandas
  if (!Array.isArray(columns) || !Array.isArray(indexes)) return pandas
  const isKept = (column: Json | null): boolean => {
    const name = (column?.field_name ?? column?.name) as string
    // pandas would cast a converted column back to its listed type, but it cannot do without the entry of an index.
    return names.has(name) && (!converted.has(name) || indexes.includes(name))
  }
  return {
    ...pandas,
    // An index is the name of a column, or an object that describes a range.
    index_columns: indexes.filter(index => typeof index !== 'string' || names.has(index)),
    columns: columns.filter(isKept),
  }
}
