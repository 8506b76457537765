// Writes deletion vectors for tests and benchmarks. It shares no code with the reader.
import { gzipSync } from 'node:zlib'

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const uint16s = values => Buffer.from(Uint16Array.from(values).buffer)
const uint32s = values => Buffer.from(Uint32Array.from(values).buffer)

/** Ascending numbers as pairs of a quotient and the remainders that have it. */
function divide(numbers, divisor) {
  const groups = new Map()
  for (const number of numbers) {
    const key = Math.floor(number / divisor)
    if (!groups.has(key)) groups.set(key, [])
    groups.get(key).push(number % divisor)
  }
  return [...groups]
}

/** The smallest of the three kinds of container. */
function container(values) {
  const runs = []
  for (const [i, value] of values.entries()) {
    if (values[i - 1] === value - 1) runs[runs.length - 1]++
    else runs.push(value, 0)
  }
  if (runs.length + 1 < Math.min(values.length, 4096))
    return { isRun: true, bytes: uint16s([runs.length / 2, ...runs]) }
  if (values.length <= 4096) return { bytes: uint16s(values) }
  const bytes = Buffer.alloc(8192)
  for (const value of values) bytes[value >> 3] |= 1 << (value & 7)
  return { bytes }
}

function bitmap32(numbers) {
  const groups = divide(numbers, 65_536)
  const containers = groups.map(([, values]) => container(values))
  const flags = Buffer.alloc((groups.length + 7) >> 3)
  for (const [i, { isRun }] of containers.entries()) if (isRun) flags[i >> 3] |= 1 << (i & 7)
  const hasRuns = flags.some(Boolean)
  const start = Buffer.concat([
    ...(hasRuns ? [uint16s([12347, groups.length - 1]), flags] : [uint32s([12346, groups.length])]),
    uint16s(groups.flatMap(([key, values]) => [key, values.length - 1])),
  ])
  const offsets = [start.length + 4 * groups.length]
  for (const { bytes } of containers.slice(0, -1)) offsets.push(offsets.at(-1) + bytes.length)
  return Buffer.concat([
    start,
    uint32s(hasRuns && groups.length < 4 ? [] : offsets),
    ...containers.map(({ bytes }) => bytes),
  ])
}

/** The magic number and the 64-bit Roaring bitmap of ascending row positions. */
export function vectorData(rows) {
  const buckets = divide(rows, 2 ** 32)
  return Buffer.concat([
    uint32s([1681511377, buckets.length, 0]),
    ...buckets.flatMap(([key, low]) => [uint32s([key]), bitmap32(low)]),
  ])
}

/** A vector as files hold it, between its size and its CRC-32, which is taken from a gzip trailer. */
export function framed(data) {
  return Buffer.concat([uint32s([data.length]).reverse(), data, gzipSync(data).subarray(-8, -4).reverse()])
}

export function z85(bytes) {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4)
  let text = ''
  for (let at = 0; at < padded.length; at += 4) {
    for (let place = 4; place >= 0; place--) text += Z85[Math.floor(padded.readUInt32BE(at) / 85 ** place) % 85]
  }
  return text
}
