/** What a reply says of the file's version. CORS may hide any of it. */
export interface Validators {
  etag?: string
  modified?: string
  /** Set once the server is seen to give each reply an ETag of its own. The date is then compared instead. */
  etagsVary?: boolean
}

export function validatorsOf({ headers }: Response): Validators {
  return { etag: headers.get('etag')?.replace(/^W\//, ''), modified: headers.get('last-modified') ?? undefined }
}

/** Parses Content-Range. `end` is exclusive. */
export function contentRange({ headers }: Response): { start?: number; end?: number; total?: number } {
  const [, first, last, total] =
    /^bytes[ =](?:(\d+)-(\d+)|\*)\/(\d+|\*)$/i.exec(headers.get('content-range') ?? '') ?? []
  return { start: wholeNumber(first), end: last ? Number(last) + 1 : undefined, total: wholeNumber(total) }
}

export function isEncoded({ headers }: Response): boolean {
  return (headers.get('content-encoding') ?? 'identity') !== 'identity'
}

/** Parses Content-Length. Undefined if the header is absent or is known to count compressed bytes. */
export function contentLength(response: Response): number | undefined {
  return isEncoded(response) ? undefined : wholeNumber(response.headers.get('content-length'))
}

export function wholeNumber(text: string | null | undefined): number | undefined {
  return /^\d{1,15}$/.test(text ?? '') ? Number(text) : undefined
}
