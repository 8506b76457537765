import { concatBytes } from '../../src/common/concat-bytes.ts'

export { concatBytes }

export const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text)
export const hex = (text: string): Uint8Array => Uint8Array.from(Buffer.from(text.replaceAll(/[\s-]/g, ''), 'hex'))

/** Two's complement. */
export function littleEndian(value: number | bigint, size: number): Uint8Array {
  const bits = BigInt(value)
  return Uint8Array.from({ length: size }, (_, i) => Number(BigInt.asUintN(8, bits >> BigInt(8 * i))))
}

export const bigEndian = (value: number | bigint, size: number): Uint8Array => littleEndian(value, size).reverse()

export const withLength = (bytes: ArrayLike<number>): Uint8Array => concatBytes([littleEndian(bytes.length, 4), bytes])

export function varint(value: number | bigint): number[] {
  const bytes: number[] = []
  let rest = BigInt(value)
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128)
  return [...bytes, Number(rest)]
}

export function zigzag(value: number | bigint): number[] {
  const bits = BigInt(value)
  return varint(bits < 0n ? -2n * bits - 1n : 2n * bits)
}

export const bitLength = (value: number | bigint): number => (value > 0 ? value.toString(2).length : 0)

/** Lowest bit first, or highest first as BIT_PACKED has it. */
export function packBits(values: readonly (number | bigint)[], width: number, highestFirst = false): Uint8Array {
  const bytes = new Uint8Array(Math.ceil((values.length * width) / 8))
  let at = 0
  for (const value of values) {
    const digits = value.toString(2).padStart(width, '0')
    for (let i = 0; i < width; i++, at++) {
      if (digits[highestFirst ? i : width - 1 - i] === '1')
        bytes[at >> 3] |= highestFirst ? 128 >> (at & 7) : 1 << (at & 7)
    }
  }
  return bytes
}

export function chunked<T>(values: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(values.length / size) }, (_, i) => values.slice(i * size, (i + 1) * size))
}
