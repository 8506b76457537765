import type { ByteRange } from '../source.ts'

/** Fills `bytes` with those of a file from `offset` on. With `needed`, it may leave out what lies outside those ranges. */
export type FillRange = (
  bytes: Uint8Array,
  offset: number,
  signal: AbortSignal | undefined,
  needed?: readonly ByteRange[],
) => Promise<void>

/** What is kept of one remote file, in memory or for later visits. */
export interface KeptFile {
  /** The size that the file had when ranges of it were last kept. */
  readonly lastSize: number | undefined
  /** How much of the file's end to fetch on opening, if not the usual amount. */
  readonly tailBytes: number | undefined
  /** Takes the file as it was opened, and returns a `fill` that asks the network only for what is not kept. */
  attach(
    file: { byteLength: number; version: string | undefined },
    tail: Uint8Array,
    fill: FillRange,
  ): Promise<FillRange>
}
