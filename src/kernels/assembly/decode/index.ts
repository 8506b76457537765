// The decoding kernels. src/kernels/kernels.ts declares their types, and layout.ts has the records that they exchange.
import { planUnpacking } from './bits'
import { planPatterns } from './codecs/lz'
import { planSnappy } from './codecs/snappy'
import { planSpreading } from './encodings/spread'
import { REPLY } from './host'
import { planSelection } from './levels/select'
import { allocate } from './memory'
import { JOINED } from './reader/read-columns'

export { decompressLz4 } from './codecs/lz4'
export { decompressSnappy, measureSteps, takeIrregularElements, takeRegularElements } from './codecs/snappy'
export { takeShortPlain } from './encodings/byte-arrays'
export { copyShortEntries } from './encodings/gather'
export { describeChunks, locateStructs } from './format/chunk-metadata'
export { allocatedBytes, free } from './memory'
export { readColumns } from './reader/read-columns'
export { flushResults } from './reader/results'
export {
  closeRowGroup,
  extendWindow,
  openRowGroup,
  requestBatch,
  resultsOf,
  setBody,
  setHeader,
  settingsOf,
  useIndex,
} from './reader/row-group'

/** Fills the lookup tables. */
export function initialize(): void {
  planUnpacking()
  planSpreading()
  planSelection()
  planPatterns()
  planSnappy()
}

export function allocateBytes(bytes: f64): usize {
  return allocate(<u64>bytes)
}

export function replyAddress(): usize {
  return REPLY
}

export function joinedAddress(): usize {
  return JOINED
}
