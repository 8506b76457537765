/** The commonest bytes of a module are each one of the characters from this code on. */
const FIRST_CHARACTER = 40
const COMMON_BYTES = 86

/**
 * The bytes of a module that the build has embedded as text. The text lists the common bytes, then gives the module.
 * A byte without a character is `~` and two hexadecimal digits. This compresses a tenth better than hexadecimal alone.
 */
export function embeddedBytes(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length)
  let length = 0
  for (let at = 0; at < text.length; at++) {
    const common = text.charCodeAt(at) - FIRST_CHARACTER
    if (common < COMMON_BYTES) bytes[length++] = bytes[common]
    else {
      bytes[length++] = Number.parseInt(text.slice(at + 1, at + 3), 16)
      at += 2
    }
  }
  return bytes.subarray(COMMON_BYTES, length)
}
