// One vector of an ALP page. The format fixes the constants, the two multiplications and their precision.
import { unpackOne } from '../bits'
import { fail } from '../host'
import { ALP_VECTOR, VALUES_END_EARLY } from '../layout'

const POWERS = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
])
const INVERSE_POWERS = memory.data<f64>([
  1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17,
  1e-18,
])

function decode<Float, Integer>(source: usize, end: usize, count: u32, target: usize): void {
  const size = <u32>sizeof<Float>()
  const packed = source + 5 + size
  if (packed > end) fail(VALUES_END_EARLY)
  const exponent = <u32>load<u8>(source)
  const factor = <u32>load<u8>(source, 1)
  const exceptions = <u32>load<u16>(source, 2)
  const frame = load<Integer>(source, 4)
  const width = <u32>load<u8>(packed - 1)
  if (exponent > <u32>(size === 4 ? 10 : 18) || factor > exponent || width > size << 3) fail(ALP_VECTOR)
  const packedSize = (count * width + 7) >> 3
  if (packedSize + exceptions * (2 + size) > <u32>(end - packed)) fail(VALUES_END_EARLY)

  const up = <Float>load<f64>(POWERS + (factor << 3))
  const down = <Float>load<f64>(INVERSE_POWERS + (exponent << 3))
  for (let i: u32 = 0; i < count; i++) {
    const digits = <Integer>inline.always(unpackOne(packed, i * width, width)) + frame
    store<Float>(target + i * size, <Float>digits * up * down)
  }
  const positions = packed + packedSize
  for (let i: u32 = 0; i < exceptions; i++) {
    const position = <u32>load<u16>(positions + (i << 1))
    if (position >= count) fail(ALP_VECTOR)
    store<Integer>(target + position * size, load<Integer>(positions + (exceptions << 1) + i * size))
  }
}

export function decodeAlp(source: usize, end: usize, width: u32, count: u32, target: usize): void {
  if (width === 4) decode<f32, i32>(source, end, count, target)
  else decode<f64, i64>(source, end, count, target)
}
