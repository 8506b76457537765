import { ParquetError } from '../common/errors.ts'

const DECOMPRESS = 'decompress it first, since Parquet is read from its end and has compression of its own'

/** Other formats, by how they start. They are tried in order on the first bytes, each read as one character. */
const LOOKALIKES: readonly (readonly [start: string | RegExp, description: string])[] = [
  ['\x1f\x8b', `it is gzip-compressed; ${DECOMPRESS}`],
  ['\x28\xb5\x2f\xfd', `it is zstd-compressed; ${DECOMPRESS}`],
  ['\xfd7zXZ', `it is xz-compressed; ${DECOMPRESS}`],
  [/^BZh\d1AY/, `it is bzip2-compressed; ${DECOMPRESS}`],
  ['PK\x03\x04', 'it is a ZIP archive or a spreadsheet; extract the Parquet file first'],
  [/^(ARROW1|FEA1)/, 'it is an Arrow IPC (Feather) file; read it with an Arrow library'],
  [/^\xff{4}[^\xff].{2}\0/s, 'it looks like an Arrow IPC stream; read it with an Arrow library'],
  ['INTARSIA', 'it is a saved cache table; open it with BatchCache.load()'],
  ['Obj\x01', 'it is an Avro file'],
  ['SQLite format 3', 'it is an SQLite database'],
  ['version https://git-lfs', 'it is a Git LFS pointer; run "git lfs pull" to get the real file'],
  [
    /^\s*<(!doctype html|html|head|body|h1|title)/i,
    'it is an HTML page, perhaps an error or a login page; check the URL',
  ],
  [/^\s*<[?!a-z]/i, 'it is XML or HTML, perhaps an error page from a server; check the URL'],
]

/** Says what a file without Parquet's closing magic is instead. The message quotes none of its content. */
export function diagnose(start: Uint8Array, byteLength: number): ParquetError {
  if (byteLength === 0) return new ParquetError('NOT_PARQUET', 'Not a Parquet file: it is empty (0 bytes)')
  const text = String.fromCharCode(...start).replace(/^\xef\xbb\xbf/, '')
  if (/^PAR[1E]/.test(text)) {
    const reason = `The file is truncated: it starts as Parquet, but its ${byteLength} bytes do not end in a footer`
    return new ParquetError('TRUNCATED', `${reason}. A download was cut short, or it is still being written`)
  }
  return new ParquetError('NOT_PARQUET', `Not a Parquet file: ${describe(text)}`)
}

function describe(text: string): string {
  for (const [start, description] of LOOKALIKES) {
    if (typeof start === 'string' ? text.startsWith(start) : start.test(text)) return description
  }
  const isText = /^[\t\n\r -~\x80-\xff]*$/.test(text)
  if (!isText) return text.startsWith('ORC') ? 'it is an ORC file' : 'it neither starts nor ends with "PAR1"'
  if (/^\s*[[{]/.test(text)) return 'it looks like JSON text'
  return /^[^\n]*[,;\t|]/.test(text) ? 'it looks like CSV or other delimited text' : 'it is plain text, such as a CSV'
}
