/** The bytes of a module that the build has embedded as text. In Node that is hexadecimal, which it decodes natively. */
export function embeddedBytes(text: string): Uint8Array<ArrayBuffer> {
  return Buffer.from(text, 'hex')
}
