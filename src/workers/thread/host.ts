import type { FileSource } from '../../io/source.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { Handlers } from '../link.ts'
import type { WriterSetup } from '../writer-setup.ts'

/** What only Node's worker script can do. A coordinator in a browser never asks for any of it. */
export interface Host {
  openPath?(path: string): FileSource
  loadIpcEncoder?(): Promise<(batch: Batch) => Uint8Array>
  startWriter?(setup: WriterSetup, signal: AbortSignal): Promise<Handlers>
}
