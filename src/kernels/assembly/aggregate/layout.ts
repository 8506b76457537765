// Numbers that the aggregation kernels share with src/query/aggregate.

/** Slots in one call. A chunk's buffers stay in the processor's cache. */
export const CHUNK = 4096

/** The id of null in every table. */
export const NULL_ID = 0

/** Faults, which the host's `fail` turns into errors. */
export const OVER_LIMIT = 0
export const OUT_OF_MEMORY = 1
export const DECIMAL_TOO_LARGE = 2

/** Forms of values that `widen` reads. */
export const BITS = 0
export const INT8 = 1
export const UINT8 = 2
export const INT16 = 3
export const UINT16 = 4
export const INT32 = 5
export const UINT32 = 6
export const FLOAT16 = 7
export const FLOAT32 = 8
export const DECIMAL128 = 9

/** Month numbers count from January of the year -400 * ERAS_BEFORE_ZERO, which is before every timestamp. */
export const ERAS_BEFORE_ZERO = 1_048_576

/** A group's least or greatest bytes: their address, length and capacity, as 32-bit integers. Address 0 is none. */
export const BYTES_STATE = 12
