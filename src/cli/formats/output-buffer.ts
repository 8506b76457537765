/** Up to this length, a loop copies faster than a call into the runtime. */
const SHORT_COPY = 48
/** Room past the capacity, so that the last bytes of a text can be read and written as a whole word. */
const SLACK = 4

/** A growing buffer of output. Call `reserve` before writing to `bytes` or `words` directly; it may replace them. */
export class OutputBuffer {
  bytes: Buffer
  words: DataView
  length = 0
  #capacity: number

  constructor(capacity = 256) {
    this.#capacity = capacity
    this.bytes = Buffer.allocUnsafeSlow(capacity + SLACK)
    this.words = new DataView(this.bytes.buffer)
  }

  reserve(count: number): void {
    if (this.length + count > this.#capacity) this.#grow(count)
  }

  #grow(count: number): void {
    const larger = new OutputBuffer(Math.max(this.length + count, Math.min(2 * this.#capacity, 2 ** 32 - SLACK)))
    this.bytes.copy(larger.bytes, 0, 0, this.length)
    this.bytes = larger.bytes
    this.words = larger.words
    this.#capacity = larger.#capacity
  }

  /** Appends part of another buffer, a word at a time, which is faster than `copy`. */
  append(source: OutputBuffer, start: number, end: number): void {
    if (end - start > 4 * SHORT_COPY) {
      this.copy(source.bytes, start, end)
      return
    }
    this.reserve(end - start)
    const { words, length } = this
    const from = source.words
    for (let i = 0; i < end - start; i += 4) words.setInt32(length + i, from.getInt32(start + i, true), true)
    this.length = length + end - start
  }

  byte(value: number): void {
    this.reserve(1)
    this.bytes[this.length++] = value
  }

  copy(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start)
    const { bytes } = this
    if (end - start > SHORT_COPY) bytes.set(source.subarray(start, end), this.length)
    else for (let from = start, to = this.length; from < end; ) bytes[to++] = source[from++]
    this.length += end - start
  }

  ascii(text: string): void {
    this.reserve(text.length)
    const { bytes, length } = this
    if (text.length > SHORT_COPY) bytes.write(text, length, 'latin1')
    else for (let i = 0; i < text.length; i++) bytes[length + i] = text.charCodeAt(i)
    this.length += text.length
  }

  text(text: string): void {
    this.reserve(Buffer.byteLength(text))
    this.length += this.bytes.write(text, this.length)
  }

  /** Returns the contents and empties the buffer. The result is valid until the next write. */
  drain(): Buffer {
    const written = this.bytes.subarray(0, this.length)
    this.length = 0
    return written
  }
}

/** Writes the value in one slot of the vector that it was made for. */
export type ValueWriter = (out: OutputBuffer, slot: number) => void
