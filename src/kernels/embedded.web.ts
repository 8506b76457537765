/** The text is written in digits: the characters from this code on. */
const FIRST_CHARACTER = 40
const COMMON_BYTES = 84
const BASE = 86

/**
 * The bytes of a module that the build has embedded as text. The text lists the common bytes, then gives the module.
 * A common byte is one digit, its place in that list. Any other byte is two digits in `BASE`, the first raised past
 * those places. This compresses almost as well as the binary itself.
 */
export function embeddedBytes(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length)
  let length = 0
  for (let at = 0; at < text.length; ) {
    const digit = text.charCodeAt(at++) - FIRST_CHARACTER
    bytes[length++] =
      digit < COMMON_BYTES ? bytes[digit] : (digit - COMMON_BYTES) * BASE + text.charCodeAt(at++) - FIRST_CHARACTER
  }
  return bytes.subarray(COMMON_BYTES, length)
}
