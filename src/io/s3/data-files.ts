// Which objects are Parquet, among those whose extension is not. A local folder opens every such file to see, but here
// that takes a request each, so the usual names are taken at their word.
import type { ParquetError } from '../../common/errors.ts'
import type { FileSource } from '../source.ts'

/** Hive's data files have no extension, and some of Spark's end in a counter. */
const COUNTED_NAME = /^[^.]*\d[^.]*(\.c\d+)?$/
/** pandas' manual puts the codec last. `.gz` is left to the bytes: it is as often a whole file that was gzipped. */
const PARQUET_NAME = /\.(pqt|(parquet|parq|pq)\.(gzip|snappy|zstd|lz4|brotli))$/i
const OTHER_NAME =
  /\.(csv|tsv|txt|md|log|(nd)?jsonl?|ya?ml|xml|html|sql|py|avro|orc|xlsx|pdf|png|jpe?g|zip|tar)(\.\w+)?$/i
/** Two magic numbers and the footer's length. */
const SMALLEST_FILE = 12
const CHECKS_AT_ONCE = 16

/** 'maybe' where only the object's bytes can tell. */
export function judgeObject(name: string, size: number): 'yes' | 'maybe' | 'no' {
  if (size > 0 && (COUNTED_NAME.test(name) || PARQUET_NAME.test(name))) return 'yes'
  return size < SMALLEST_FILE || OTHER_NAME.test(name) ? 'no' : 'maybe'
}

/** Those of the files that start with Parquet's magic bytes. */
export async function parquetAmong<File extends { readonly source: FileSource }>(
  files: readonly File[],
  signal: AbortSignal | undefined,
): Promise<File[]> {
  const found: File[] = []
  for (let at = 0; at < files.length; at += CHECKS_AT_ONCE) {
    const some = files.slice(at, at + CHECKS_AT_ONCE)
    const verdicts = await Promise.all(some.map(({ source }) => startsLikeParquet(source, signal)))
    found.push(...some.filter((_, i) => verdicts[i]))
  }
  return found
}

async function startsLikeParquet(source: FileSource, signal: AbortSignal | undefined): Promise<boolean> {
  try {
    await source.open(signal)
    return (
      source.byteLength >= SMALLEST_FILE && /^PAR[1E]$/.test(String.fromCharCode(...(await source.read(0, 4, signal))))
    )
  } catch (error) {
    // A stray object that has gone, or that these credentials may not read, does not keep the folder from opening.
    if (/HTTP 40[34]/.test((error as ParquetError).reason)) return false
    throw error
  }
}
