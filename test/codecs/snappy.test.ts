import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damagedBlock } from '../../src/kernels/fault.ts'
import { currentHeap } from '../../src/kernels/heap.ts'
import { littleEndian } from '../support/bytes.ts'
import { failure } from '../support/read.ts'

function inflate(input, size, isRegular) {
  const heap = currentHeap()
  const source = heap.load(Uint8Array.from(input))
  const target = heap.allocate(size)
  const isWhole = heap.kernels.decompressSnappy(source, source + input.length, target, size, isRegular)
  heap.kernels.free(source)
  heap.kernels.free(target)
  if (!isWhole) throw damagedBlock('SNAPPY', size)
  return Array.from(heap.bytes.subarray(target, target + size))
}

const varint = value => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)])

/** Any series of elements, also those that no compressor would choose, with the bytes that it stands for. */
function encode(elements) {
  const input = [0, 1]
  const output = [1]
  for (const { bytes, length, back, wide } of elements) {
    if (bytes) {
      input.push(...(bytes.length > 60 ? [60 << 2, bytes.length - 1] : [(bytes.length - 1) << 2]), ...bytes)
      output.push(...bytes)
      continue
    }
    const distance = Math.min(back, output.length)
    if (!wide && length >= 4 && length <= 11)
      input.push(((distance >> 8) << 5) | ((length - 4) << 2) | 1, distance & 255)
    else input.push(((length - 1) << 2) | (wide > 3 ? 3 : 2), ...littleEndian(distance, wide > 3 ? 4 : 2))
    for (let i = 0; i < length; i++) output.push(output[output.length - distance])
  }
  return { input: [...varint(output.length), ...input], output }
}

const mostlyUpTo = (usual, most) =>
  fc.oneof({ weight: 8, arbitrary: fc.integer({ min: 1, max: usual }) }, fc.integer({ min: 1, max: most }))
const literals = mostlyUpTo(9, 90).chain(size =>
  fc.record({ bytes: fc.uint8Array({ minLength: size, maxLength: size }) }),
)
const copies = fc.record({
  length: mostlyUpTo(17, 64),
  back: mostlyUpTo(26, 2000),
  wide: fc.constantFrom(0, 0, 0, 2, 4),
})
const streams = fc.array(fc.oneof(literals, copies), { maxLength: 500, size: 'max' }).map(encode)

test.each([true, false])('any series of elements inflates to its bytes, with isRegular %s', isRegular => {
  const property = fc.property(streams, ({ input, output }) => {
    expect(inflate(input, output.length, isRegular)).toEqual(output)
    expect(() => inflate(input.slice(0, -1), output.length, isRegular)).toThrow(failure('CORRUPT'))
  })
  fc.assert(property, { seed: 1, numRuns: 150, endOnFailure: true })
})

test.each([true, false])('a copy may reach the first byte and no further, with isRegular %s', isRegular => {
  const reaching = distance => [16, 4 << 2, 1, 2, 3, 4, 5, 1 << 2, 6, 7, 1, distance, 4 << 2, 9, 9, 9, 9, 9]
  expect(inflate(reaching(7), 16, isRegular)).toEqual([1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 9, 9, 9, 9, 9])
  for (const distance of [0, 8]) expect(() => inflate(reaching(distance), 16, isRegular)).toThrow(failure('CORRUPT'))
})
