// The statistics kernel's memory map, above the compiler's own data. Both the kernel and its caller import this file.

/** Where the results of the last call are. */
export const MIN = 1536
export const MAX = 1544
export const NULL_COUNT = 1552
export const NAN_COUNT = 1556
export const ORDER = 1560

/** Where the inputs go. Loads may run up to 64 bytes past each of them, and what they see there is ignored. */
export const VALIDITY = 2048
export const OFFSETS = 4096
export const VALUES = 32768
/** Where values too wide for a lane go. */
export const BYTES = 69632
export const PAGES = 6

/** The most slots, and the most bytes of values, that one call takes. */
export const MAX_SLOTS = 4096
export const MAX_VALUE_BYTES = 262144

/** The bits of ORDER. Equal values have both. */
export const ASCENDING = 1
export const DESCENDING = 2

/** How values lie at BYTES: bytes or decimals of one width, or bytes cut by OFFSETS. */
export const FIXED_BYTES = 0
export const DECIMALS = 1
export const VARIABLE_BYTES = 2
