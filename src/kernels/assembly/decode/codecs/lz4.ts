import { copyLoosely } from '../bits'
import { copyMatch } from './lz'

/**
 * Decodes one LZ4 block to `target`; matches may reach back as far as `floor`.
 * Returns the bytes written, or -1 if the block is damaged or does not fit before `limit`.
 */
export function decompressLz4(source: usize, end: usize, floor: usize, target: usize, limit: usize): i32 {
  let out = target
  while (source < end) {
    const token = <u32>load<u8>(source++)
    let literals = <u64>(token >> 4)
    for (let more = literals === 15; more; ) {
      if (source >= end) return -1
      const byte = load<u8>(source++)
      literals += byte
      more = byte === 255
    }
    if (literals > <u64>(end - source) || literals > <u64>(limit - out)) return -1
    inline.always(copyLoosely(out, source, <u32>literals))
    source += <usize>literals
    out += <usize>literals
    if (source === end) break

    if (end - source < 2) return -1
    const distance = <u32>load<u16>(source)
    source += 2
    let length = <u64>(token & 15) + 4
    for (let more = length === 19; more; ) {
      if (source >= end) return -1
      const byte = load<u8>(source++)
      length += byte
      more = byte === 255
    }
    if (distance - 1 >= <u32>(out - floor) || length > <u64>(limit - out)) return -1
    inline.always(copyMatch(out, distance, <u32>length))
    out += <usize>length
  }
  return <i32>(out - target)
}
