// A cursor over Thrift's compact protocol, for structs as writers usually write them. On anything else it gives up,
// and the caller turns to the full parser in src/format, which reads the rest and words the errors.

export const TRUE: u32 = 1
export const FALSE: u32 = 2
const BYTE: u32 = 3
const I16: u32 = 4
const I64: u32 = 6
const DOUBLE: u32 = 7
const BINARY: u32 = 8
const LIST: u32 = 9
const STRUCT: u32 = 12
const MAX_DEPTH = 8

export let position: usize = 0
let end: usize = 0
/** Wire type of the field at the cursor. */
export let wireType: u32 = 0
export let gaveUp = false

export function startThrift(start: usize, limit: usize): void {
  position = start
  end = limit
  gaveUp = false
}

/** Every later read gives 0, which ends each struct. */
export function giveUp(): void {
  gaveUp = true
  position = end
}

function readByte(): u32 {
  if (position < end) return load<u8>(position++)
  giveUp()
  return 0
}

/** Up to 49 bits, so that every value is exact as a double. */
function readVarint(): u64 {
  let value: u64 = 0
  for (let shift: u64 = 0; shift < 49; shift += 7) {
    const byte = <u64>inline.always(readByte())
    value |= (byte & 127) << shift
    if (byte < 128) return value
  }
  giveUp()
  return 0
}

/** Moves to the next field of a struct and returns its id, or 0 at the struct's end. */
export function nextField(previousId: u32): u32 {
  const header = inline.always(readByte())
  wireType = header & 15
  if (header === 0) return 0
  if (header > 15 && wireType !== 0) return previousId + (header >> 4)
  const id = wireType === 0 ? 0 : readVarint()
  if (id === 0 || id > 0xffff || id & 1) giveUp()
  return gaveUp ? 0 : <u32>(id >> 1)
}

export function readInteger(): i64 {
  if (wireType - I16 > I64 - I16) giveUp()
  const value = readVarint()
  return <i64>((value >> 1) ^ (0 - (value & 1)))
}

/** An integer that is not negative. */
export function readCount(): i64 {
  const value = readInteger()
  if (value < 0) giveUp()
  return value
}

export function readInt31(): u32 {
  const value = readCount()
  if (value > 0x7fffffff) giveUp()
  return <u32>value
}

/** Enters a struct and returns the id of its first field. */
export function firstField(): u32 {
  if (wireType !== STRUCT) giveUp()
  return nextField(0)
}

export function skipField(): void {
  if (wireType > FALSE) skipValue(wireType, 0)
}

export function skipStruct(): void {
  skipValue(STRUCT, 0)
}

function skipBytes(length: u64): void {
  if (length > <u64>(end - position)) giveUp()
  else position += <usize>length
}

function skipValue(type: u32, depth: i32): void {
  if (type - I16 <= I64 - I16) readVarint()
  else if (type === BINARY) skipBytes(readVarint())
  else if (type === STRUCT && depth < MAX_DEPTH) {
    while (nextField(1)) if (wireType > FALSE) skipValue(wireType, depth + 1)
  } else if (type === LIST && depth < MAX_DEPTH) {
    const header = readByte()
    let left = header >= 0xf0 ? readVarint() : <u64>(header >> 4)
    for (; left > 0 && !gaveUp; left--) skipValue(header & 15, depth + 1)
  } else if (type === DOUBLE) skipBytes(8)
  else if (type - TRUE <= BYTE - TRUE) skipBytes(1)
  else giveUp()
}
