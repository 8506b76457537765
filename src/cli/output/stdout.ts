import { systemReason } from '../failure.ts'
import { escapeControls } from './terminal.ts'

/** The reader of the output has stopped, as `head` does. The command ends without a failure. */
export class OutputClosed extends Error {}

export function writeFailure(target: string, error: unknown): Error {
  const { code } = error as NodeJS.ErrnoException
  if (code === 'EPIPE' || code === 'ECONNRESET') return new OutputClosed()
  return new Error(`Cannot write ${target}: ${systemReason(error)}`, { cause: error })
}

// The event is ignored, because `writeStdout` gets the same error in its callback.
process.stdout.on('error', () => {})

/** Resolves once the system has the bytes, so a slow reader slows the writer and the buffer can be used again. */
export function writeStdout(chunk: Uint8Array | string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(chunk, error => (error ? reject(writeFailure('the output', error)) : resolve()))
  })
}

export function print(text: string): Promise<void> {
  return writeStdout(`${text}\n`)
}

export function printJson(report: unknown): Promise<void> {
  // JSON.stringify leaves DEL, C1 and direction controls raw.
  return print(JSON.stringify(report, undefined, 2).split('\n').map(escapeControls).join('\n'))
}
