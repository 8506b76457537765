// The repetition and definition levels of a page, decoded a piece at a time to one byte each.
import { decodeBitPacked, decodeLevels, HYBRID_BYTES, skipRepeated, startHybrid } from '../encodings/hybrid'
import { PageHeader } from '../format/page-header'
import { fail, failWith } from '../host'
import { BIT_PACKED, DATA_PAGE_V2, LEVEL_ENCODING, LEVELS_PAST_PAGE, PIECE, RLE } from '../layout'
import { BUFFER_BYTES, Buffer, bufferAt } from '../memory'

/** One kind of level. Its buffer holds the state of the runs, then the current piece. */
@unmanaged
class LevelStream {
  /** The maximum level. With 0, nothing is stored and nothing is decoded. */
  highest: u32
  /** For BIT_PACKED levels, where they begin and how many have been read; otherwise 0. */
  bitPacked: usize
  taken: u32

  get buffer(): Buffer {
    return bufferAt(changetype<usize>(this) + offsetof<LevelStream>())
  }

  get levels(): usize {
    return this.buffer.address + HYBRID_BYTES
  }

  get width(): u32 {
    return 32 - clz(this.highest)
  }

  startRuns(count: u32, start: usize, end: usize): void {
    this.bitPacked = 0
    if (this.highest) startHybrid(this.buffer.reserve(HYBRID_BYTES + min<u32>(count, PIECE)), start, end, this.width)
  }

  /** Starts on a section of a V1 page, and returns where it ends. */
  startSection(encoding: i32, count: u32, start: usize, pageEnd: usize): usize {
    if (!this.highest) return start
    if (encoding !== RLE && encoding !== BIT_PACKED) failWith(LEVEL_ENCODING, encoding, 0)
    const size = encoding === RLE ? <u64>load<u32>(start) + 4 : (<u64>count * this.width + 7) >> 3
    if (size > <u64>(pageEnd - start)) fail(LEVELS_PAST_PAGE)
    this.startRuns(count, start + 4, start + <usize>size)
    if (encoding === BIT_PACKED) this.bitPacked = start
    this.taken = 0
    return start + <usize>size
  }

  decode(count: u32): void {
    if (this.bitPacked) decodeBitPacked(this.bitPacked, this.taken, this.width, this.levels, count, this.highest)
    else decodeLevels(this.buffer.address, this.levels, count, this.highest)
    this.taken += count
  }
}

const STREAM_BYTES = offsetof<LevelStream>() + BUFFER_BYTES

/** A position among the level entries of one page. */
@unmanaged
export class LevelReader {
  undecoded: u32
  /** Entries in the current piece, and how many of those have been used. */
  decoded: u32
  taken: u32
  /** 1 when the piece has no nulls. Its definition levels are then not decoded. */
  allDefined: u32

  get repetition(): LevelStream {
    return changetype<LevelStream>(changetype<usize>(this) + offsetof<LevelReader>())
  }

  get definition(): LevelStream {
    return changetype<LevelStream>(changetype<usize>(this) + offsetof<LevelReader>() + STREAM_BYTES)
  }

  /** The next entries' repetition levels, or 0 where there are none. Valid for as many as `available` gave. */
  get repetitions(): usize {
    return this.repetition.highest ? this.repetition.levels + this.taken : 0
  }

  /** The same for definition levels, which are also at 0 when they are all at their maximum. */
  get definitions(): usize {
    return this.allDefined ? 0 : this.definition.levels + this.taken
  }

  /** Starts on a decompressed page, and returns where its values begin. */
  open(header: PageHeader, start: usize, end: usize): usize {
    const count = header.numValues
    this.close()
    if (header.type === DATA_PAGE_V2) {
      const middle = start + header.repetitionsSize
      this.repetition.startRuns(count, start, middle)
      start = middle + header.definitionsSize
      this.definition.startRuns(count, middle, start)
    } else {
      start = this.repetition.startSection(header.repetitionEncoding, count, start, end)
      start = this.definition.startSection(header.definitionEncoding, count, start, end)
    }
    this.undecoded = count
    return start
  }

  /** Entries ready to be used, after decoding a new piece if there were none. 0 means that the page is used up. */
  available(): u32 {
    if (this.taken === this.decoded && this.undecoded > 0) {
      const count = min<u32>(this.undecoded, PIECE)
      const definition = this.definition
      if (this.repetition.highest) this.repetition.decode(count)
      this.allDefined = <u32>(
        (!definition.highest ||
          (!definition.bitPacked && skipRepeated(definition.buffer.address, count, definition.highest)))
      )
      if (!this.allDefined) definition.decode(count)
      this.undecoded -= count
      this.decoded = count
      this.taken = 0
    }
    return this.decoded - this.taken
  }

  /** Forgets what is left of the page. */
  close(): void {
    this.undecoded = 0
    this.decoded = 0
    this.taken = 0
  }

  release(): void {
    this.close()
    this.repetition.buffer.release()
    this.definition.buffer.release()
  }
}

export const LEVEL_READER_BYTES = offsetof<LevelReader>() + 2 * STREAM_BYTES
