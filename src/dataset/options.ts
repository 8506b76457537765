import type { Field, TimeUnit } from '../common/data-type.ts'
import type { Limits } from '../common/limits.ts'
import type { DecryptionOptions } from '../crypto/options.ts'
import type { HttpOptions, PersistOptions, S3Options, SourceOptions } from '../io/source.ts'
import { ANYTHING, checkOptions, oneOf, type Rule, SIGNAL, typed } from '../scan/check-options.ts'
import { resolveForm } from '../vectors/values/form.ts'
import type { ValueOptions } from '../vectors/vector.ts'

/** Options of `open`. */
export interface OpenOptions extends SourceOptions {
  /** Read as this schema; fields that a file lacks are null. Default: the first file's. */
  schema?: readonly Field[]
  /** Read every footer at once and take the union of their schemas. Default false. */
  mergeSchemas?: boolean
  /** Bounds on what a file may ask of the reader. `UNTRUSTED_LIMITS` suits files from strangers. */
  limits?: Partial<Limits>
  /** Read byte arrays without an annotation as text, as Impala and old Hive meant them. Default false. */
  binaryAsString?: boolean
  /** The unit that INT96 timestamps are read in. Default 'us', which holds every year that occurs in practice. */
  int96Unit?: TimeUnit
  /** Check the CRC of each page that is read and has one. Default false. */
  verifyChecksums?: boolean
  /** `false` gives the stored numbers for dates and timestamps in Spark's legacy calendar. Default true. */
  rebaseLegacyDates?: boolean
  /** Defaults for every conversion to JavaScript values of this dataset's scans, and of tables cached from them. */
  values?: ValueOptions
  /** The keys for encrypted files. */
  decryption?: DecryptionOptions
  /** Default: by what the folder holds. 'parquet' reads the files as they lie, whatever a log says. */
  format?: 'parquet' | 'delta' | 'iceberg'
  /** The version of a Delta table to read. Default: the newest. */
  version?: number
  /** The snapshot of an Iceberg table to read. Default: the current one. */
  snapshotId?: string | bigint
  /** Reads a Delta or Iceberg table as it was at this time. It excludes `version` and `snapshotId`. */
  asOf?: Date
  /** Folders outside a table in which its log may name files. They get the same headers and credentials. Default none. */
  allowedLocations?: readonly string[]
}

/** Checks all options but `schema`, which `checkFields` does. `more` are the rules of options that the caller adds. */
export function checkOpenOptions(options: OpenOptions, more?: Record<string, Rule>): void {
  const flag = typed('boolean')
  const rules: Record<keyof OpenOptions, Rule> = {
    schema: ANYTHING,
    mergeSchemas: flag,
    limits: ANYTHING,
    binaryAsString: flag,
    int96Unit: oneOf('ms', 'us', 'ns'),
    verifyChecksums: flag,
    rebaseLegacyDates: flag,
    values: ANYTHING,
    decryption: [
      'an object such as { footerKey }',
      value => typeof value === 'object' && value !== null && !ArrayBuffer.isView(value),
    ],
    format: oneOf('parquet', 'delta', 'iceberg'),
    // The code for tables checks these four.
    version: ANYTHING,
    snapshotId: ANYTHING,
    asOf: ANYTHING,
    allowedLocations: ANYTHING,
    fetch: ANYTHING,
    headers: ANYTHING,
    signal: SIGNAL,
    http: ANYTHING,
    s3: ANYTHING,
    persist: ['true or an object', value => typeof value === 'boolean' || typeof value === 'object'],
  }
  const http: Record<keyof HttpOptions, Rule> = { retries: ANYTHING, timeoutMs: ANYTHING, minRequestBytes: ANYTHING }
  const persist: Record<keyof PersistOptions, Rule> = { maxBytes: ANYTHING, directory: ANYTHING }
  // With a misspelt endpoint, signed requests would go to Amazon.
  const s3: Record<keyof S3Options, Rule> = {
    endpoint: ANYTHING,
    region: typed('string'),
    credentials: ANYTHING,
    virtualHosted: flag,
  }
  checkOptions('open', options, { ...rules, ...more })
  resolveForm(options.values)
  checkOptions('http', options.http ?? {}, http)
  checkOptions('persist', Object(options.persist), persist)
  checkOptions('s3', options.s3 ?? {}, s3)
}
