// Spark stores its own schema in the footer. Up to 4.0 that is all that tells a variant from a struct.
import { ITEM, KEY } from '../common/field-path.ts'

export const SPARK_SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata'

/** A type in Spark's JSON. A leaf is its name, such as 'variant'. No member has been checked. */
export type SparkType = string | SparkGroup

interface SparkGroup {
  readonly fields?: readonly { readonly name?: string; readonly type?: SparkType }[]
  readonly elementType?: SparkType
  readonly keyType?: SparkType
  readonly valueType?: SparkType
}

/** Spark's schema, if the footer has one with a variant in it. */
export function sparkSchemaOf(keyValues: ReadonlyMap<string, string | null> | undefined): SparkType | undefined {
  const text = keyValues?.get(SPARK_SCHEMA_KEY)
  try {
    return text?.includes('"variant"') ? JSON.parse(text) : undefined
  } catch {
    return undefined
  }
}

/** The type of a struct's field, or of a list's or a map's part. Spark stores a struct's fields in their order. */
export function sparkChildOf(type: SparkType, step: string, position = 0): SparkType | undefined {
  if (typeof type === 'string') return undefined
  const { fields } = type
  if (!Array.isArray(fields)) return step === ITEM ? type.elementType : step === KEY ? type.keyType : type.valueType
  return fields[position]?.name === step ? fields[position].type : undefined
}
