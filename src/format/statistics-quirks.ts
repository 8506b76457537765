// Known faults of writers' statistics. They are kept apart from writer-quirks.ts, since only pruning needs them.
import { parseWriter, type WriterQuirks, writerQuirks } from './writer-quirks.ts'

export interface StatisticsQuirks extends WriterQuirks {
  /** Bounds of byte arrays point into reused buffers (PARQUET-251). */
  readonly badBinaryBounds: boolean
  /** The writer cannot be identified, so it may be one that has `badBinaryBounds`. */
  readonly unidentified: boolean
  /** Bounds were found by signed comparison whatever the type. */
  readonly signedBoundsOnly: boolean
  /** Decimals stored as FIXED_LEN_BYTE_ARRAY or as BYTE_ARRAY were not compared as numbers. */
  readonly badFixedDecimalBounds: boolean
  readonly badVariableDecimalBounds: boolean
  readonly badUnsignedBounds: boolean
  /** A NaN makes float bounds too narrow, or a page look all null. */
  readonly nanSpoilsBounds: boolean
  readonly nullCountsTooLow: boolean
  readonly nullCountsTooHigh: boolean
}

export function statisticsQuirks(createdBy: string | undefined): StatisticsQuirks {
  const { text, application, before } = parseWriter(createdBy)
  const isOldCpp = application === 'parquet-cpp'
  const isPolars = application === 'polars'
  const cloudera = /^parquet-mr version 1\.5\.0-cdh5\.(\d+)/.exec(text)
  const hasBackportedFix = cloudera !== null && Number(cloudera[1]) >= 5
  return {
    ...writerQuirks(createdBy),
    badBinaryBounds: before('parquet-mr', 1, 8, 0) && !hasBackportedFix,
    unidentified: !/ version v?\d/.test(text),
    signedBoundsOnly: before('parquet-mr', 1, 10, 0) || before('parquet-cpp', 1, 3, 0),
    badFixedDecimalBounds: isOldCpp || isPolars,
    badVariableDecimalBounds: isOldCpp || isPolars || application === 'parquet-rs',
    badUnsignedBounds: isPolars,
    nanSpoilsBounds: isPolars,
    nullCountsTooLow: before('parquet-mr', 1, 10, 0) || isOldCpp || before('parquet-cpp-arrow', 6, 0, 0),
    nullCountsTooHigh: isPolars,
  }
}
