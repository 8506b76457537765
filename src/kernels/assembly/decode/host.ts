// What the kernels share with their caller: the imported functions, and the record of a reply.
import { OVER_BUDGET, REPLY_BUDGET, REPLY_SIZE } from './layout'

/** Throws, so it never returns. The two numbers go into the message. */
export declare function failWith(fault: i32, first: f64, second: f64): void
/** Grows the memory to at least `bytes`, or throws. */
export declare function grow(bytes: f64): void
/** Copies bytes into a block of the batch's results, which JavaScript owns. A dictionary's outlives the batch. */
export declare function copyOut(block: u32, address: usize, bytes: u32, isDictionary: bool): void

export function fail(fault: i32): void {
  failWith(fault, 0, 0)
}

export const REPLY: usize = memory.data(REPLY_SIZE * 8, 8)

export function reply(index: i32, value: f64): void {
  store<f64>(REPLY + (index << 3), value)
}

export function replied(index: i32): f64 {
  return load<f64>(REPLY + (index << 3))
}

/** Pays for output from the batch's byte budget. Paying comes before making room, so no file can force an allocation. */
export function spend(bytes: f64): void {
  const left = replied(REPLY_BUDGET) - bytes
  reply(REPLY_BUDGET, left)
  if (left < 0) fail(OVER_BUDGET)
}

/** Fails as `spend` would, but pays nothing if the bytes fit. */
export function afford(bytes: f64): void {
  if (bytes > replied(REPLY_BUDGET)) spend(bytes)
}
