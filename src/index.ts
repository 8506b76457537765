export { BatchCache } from './cache/batch-cache.ts'
export type { CachedTable } from './cache/cached-table.ts'
export type { CacheOptions, ImportOptions, LoadOptions } from './cache/options.ts'
export type { CacheUsage } from './cache/store.ts'
export type { DataType, Field, NumericKind, TimeUnit } from './common/data-type.ts'
export { type ErrorCode, type ErrorLocation, ParquetError } from './common/errors.ts'
export { type Limits, UNTRUSTED_LIMITS } from './common/limits.ts'
export type { Metrics } from './common/metrics.ts'
export type { DecryptionOptions } from './crypto/options.ts'
export type { Dataset } from './dataset/dataset.ts'
export type { FileMetadata, RowGroupMetadata } from './dataset/file.ts'
export type { OpenOptions } from './dataset/options.ts'
export type { TableHistoryEntry, TableInfo } from './dataset/table-info.ts'
export type { Literal } from './filter/literal.ts'
export { and, any, type ColumnRef, col, not, or, type Predicate } from './filter/predicate.ts'
export { type BatchMessage, receiveBatch, sendBatch } from './handles/send-batch.ts'
export { type BatchHandle, BatchStash } from './handles/stash.ts'
export type { ByteSource, HttpOptions, PersistOptions, S3Credentials, S3Options, Source } from './io/source.ts'
export { open, openSplit } from './open.ts'
export type { Scan, Scannable } from './query/scan.ts'
export type { AggregateOptions, Term } from './scan/aggregate-options.ts'
export type { Estimate } from './scan/estimate.ts'
export type { ExplainOptions, Explanation } from './scan/explain.ts'
export type { OrderBy, OrderKey, Progress, SampleOptions, ScanOptions, TakeOptions } from './scan/options.ts'
export type { Split, SplitOptions } from './scan/parallelism.ts'
export type { ScanRun } from './scan/run.ts'
export type { ParquetType } from './schema/parquet-type.ts'
export type { Path } from './schema/resolve.ts'
export type { OpenSplitOptions } from './splits/open-split.ts'
export type { Batch } from './vectors/batch.ts'
export type { Column, Table } from './vectors/table.ts'
export type {
  BytesVector,
  DictionaryVector,
  FixedVector,
  ListVector,
  MapVector,
  Matrix,
  StructVector,
  ValueOptions,
  VariantVector,
  Vector,
} from './vectors/vector.ts'
