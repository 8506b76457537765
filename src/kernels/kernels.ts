/** A position in the kernels' memory. One that a kernel returns is signed, and needs `>>> 0`. */
export type Address = number

/** The exports of assembly/decode, where each is described. `column` is a leaf's position in the read plan. */
export interface Kernels {
  readonly memory: WebAssembly.Memory
  initialize(): void
  replyAddress(): Address
  joinedAddress(): Address
  allocateBytes(bytes: number): Address
  allocatedBytes(): number
  free(address: Address): void

  decompressSnappy(source: Address, end: Address, target: Address, size: number, isRegular: boolean): number
  decompressLz4(source: Address, end: Address, floor: Address, target: Address, limit: Address): number
  locateStructs(start: Address, end: Address, count: number, addresses: Address): number
  describeChunks(start: Address, end: Address, count: number, records: Address): void

  openRowGroup(plan: Address, chunks: Address, columns: number, nodes: number): Address
  settingsOf(group: Address): Address
  requestBatch(group: Address, bounds: number, rows: number, keptRows: number, tookLast: boolean): Address
  useIndex(group: Address, column: number, pages: number): Address
  readColumns(group: Address, first: number, end: number): number
  flushResults(keeps: boolean): void
  resultsOf(group: Address): Address
  extendWindow(group: Address, column: number, length: number): Address
  setBody(group: Address, column: number, length: number): Address
  setHeader(group: Address, column: number, ...members: number[]): void
  closeRowGroup(group: Address): void
}
