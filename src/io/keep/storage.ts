/** Named byte strings that outlive the page or process. Any call may fail, and others may change them at any time. */
export interface Storage {
  list(): Promise<string[]>
  read(name: string): Promise<Uint8Array | undefined>
  write(name: string, bytes: Uint8Array): Promise<unknown>
  remove(name: string): Promise<unknown>
}
