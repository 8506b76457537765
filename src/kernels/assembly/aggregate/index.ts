// Grouping and aggregating, one chunk of slots at a time. src/query/aggregate/kernel.ts declares these for the host.
export { bytesCount, bytesData, bytesOffsets, newBytesTable } from './bytes-table'
export { allocate, newBlock, reserve, reset } from './memory'
export { internShortBytes, newShortBytes } from './short-bytes'
export {
  findBits,
  findPickedNulls,
  firstOtherWord,
  gather,
  repeatIds,
  sequence,
  setIds,
  setWords,
  translate,
} from './slots'
export {
  countPairs,
  countSlots,
  keepExtremeBytes,
  keepGreatest,
  mergeDoubles,
  sumDoubles,
  sumIntegers,
  sumWide,
} from './states'
export { internPairs, internWords, newWordTable, wordCount, wordKeys } from './word-table'
export { binDoubles, doubleKeys, floorDivide, orderDoubles, toDoubles, toMonths, widen } from './words'
