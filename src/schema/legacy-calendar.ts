// Spark before 3.0, and later on request, counts days as java.util.Calendar does: Julian until 1582-10-15. Parquet
// is Gregorian throughout. Rebasing gives a value the number that its year, month and day have in Parquet's calendar.
import type { DataType } from '../common/data-type.ts'
import type { Footer } from '../format/metadata.ts'
import { SPARK_SCHEMA_KEY } from './spark-schema.ts'

export type WriterMetadata = Pick<Footer, 'keyValues' | 'createdBy'>

/** Marks a column whose old values need rebasing. */
export interface LegacyCalendar {
  /** The writer's time zone, if it was recorded. */
  readonly zone?: string
}

/** What a footer says about a column of this type. */
export function legacyCalendarOf(
  { keyValues, createdBy }: WriterMetadata,
  type: DataType,
  physicalType: string,
): LegacyCalendar | undefined {
  const isInt96 = physicalType === 'INT96'
  // Timestamps without a zone came to Spark after the change of calendar, and it never wrote nanoseconds.
  const isInstant = type.kind === 'timestamp' && (isInt96 || (type.utc && type.unit !== 'ns'))
  if (type.kind !== 'date' && !isInstant) return undefined
  const version = keyValues.get('org.apache.spark.version')
  // Spark has recorded its version since 2.4.6. Writers other than parquet-mr only imitate or copy its schema key.
  if (!version) return keyValues.has(SPARK_SCHEMA_KEY) && createdBy?.startsWith('parquet-mr') ? {} : undefined
  const [major, minor] = version.split('.').map(part => Number.parseInt(part, 10))
  const isLegacy = isInt96
    ? major < 3 || (major === 3 && minor === 0) || keyValues.has('org.apache.spark.legacyINT96')
    : major < 3 || keyValues.has('org.apache.spark.legacyDateTime')
  return isLegacy ? { zone: keyValues.get('org.apache.spark.timeZone') ?? undefined } : undefined
}
