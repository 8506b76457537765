import { corrupt, type ParquetError } from '../common/errors.ts'

/** Thrown through a decoding kernel that has given up. The reader handles it, or makes an error of it by `errorOf`. */
export class KernelFault {
  constructor(
    /** One of the faults in assembly/decode/layout.ts. */
    readonly fault: number,
    /** The numbers that go into the message. */
    readonly first: number,
    readonly second: number,
  ) {}
}

export function damagedBlock(codec: string, size: number): ParquetError {
  return corrupt(`The ${codec} data is damaged, or does not hold the ${size} bytes that the page header gives`)
}
