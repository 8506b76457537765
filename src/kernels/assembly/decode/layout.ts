// The numbers that the decoding kernels and their TypeScript callers agree on. Both sides import this file.
// A record is an array of numbers, and its constants here are indexes into that array.

/** Level entries decoded at a time: few enough for levels, keys and values to stay in the first-level cache. */
export const PIECE = 4096

// Enums of the Parquet format.
export const BOOLEAN = 0
export const INT32 = 1
export const INT64 = 2
export const FLOAT = 4
export const DOUBLE = 5
export const BYTE_ARRAY = 6
export const FIXED_LEN_BYTE_ARRAY = 7
export const PLAIN = 0
export const PLAIN_DICTIONARY = 2
export const RLE = 3
export const BIT_PACKED = 4
export const DELTA_BINARY_PACKED = 5
export const DELTA_LENGTH_BYTE_ARRAY = 6
export const DELTA_BYTE_ARRAY = 7
export const RLE_DICTIONARY = 8
export const BYTE_STREAM_SPLIT = 9
export const ALP = 10
export const UNCOMPRESSED = 0
export const SNAPPY = 1
export const DATA_PAGE = 0
export const DICTIONARY_PAGE = 2
export const DATA_PAGE_V2 = 3

// How stored values become those of a vector.
export const AS_STORED = 0
export const AS_BYTES = 1
export const AS_NULLS = 2
export const AS_BITMAP = 3
export const AS_NARROWED = 4
export const AS_DECIMAL = 5
export const AS_TIMESTAMP = 6

// What becomes of dictionary-encoded strings.
export const EXPAND_DICTIONARY = 0
export const KEEP_DICTIONARY = 1
export const KEEP_SMALL_DICTIONARY = 2

// A leaf of a read plan, in 32-bit integers. The plan is its leaves, then the nodes of all of them.
export const LEAF_PHYSICAL_TYPE = 0
export const LEAF_STORED_WIDTH = 1
export const LEAF_WIDTH = 2
export const LEAF_CONVERSION = 3
export const LEAF_NANOS_PER_UNIT = 4
export const LEAF_REPETITION = 5
export const LEAF_DEFINITION = 6
/** Where in the plan the leaf's nodes begin: the groups of which it is the first leaf, outermost first, then itself. */
export const LEAF_FIRST_NODE = 7
export const LEAF_NODE_COUNT = 8
/** The first node's position among all nodes, which is also that of its result. */
export const LEAF_FIRST_RESULT = 9
export const LEAF_SIZE = 10

// A node of a read plan. `Node` in levels/assemble.ts explains the levels.
export const NODE_SLOT_REPETITION = 0
export const NODE_SLOT_DEFINITION = 1
export const NODE_VALID_DEFINITION = 2
export const NODE_CHILD_REPETITION = 3
export const NODE_CHILD_DEFINITION = 4
export const NODE_HAS_OFFSETS = 5
export const NODE_SIZE = 6

// What reading needs of a column chunk's metadata, in doubles.
/** -1 where the kernel has left the metadata to the full parser. */
export const CHUNK_PHYSICAL_TYPE = 0
export const CHUNK_CODEC = 1
export const CHUNK_VALUES = 2
export const CHUNK_START = 3
export const CHUNK_STORED_BYTES = 4
export const CHUNK_INFLATED_BYTES = 5
/** Total length of a byte array column's values, or the inflated size where the writer does not give it. */
export const CHUNK_VALUE_BYTES = 6
export const CHUNK_FLAGS = 7
export const CHUNK_SIZE = 8
/** Flag: the caller decrypts the pages and hands them over. */
export const IS_ENCRYPTED = 1
/** Flag: values depend on the page before theirs, so no page can be passed over. */
export const IS_CHAINED = 2
export const HAS_OFFSET_INDEX = 4

// The settings of a row group's reader, in doubles.
export const GROUP_ROWS = 0
export const GROUP_FILE_BYTES = 1
/** Bytes by which a chunk may be longer than its metadata says. */
export const GROUP_CHUNK_SLACK = 2
export const GROUP_V2_ALWAYS_COMPRESSED = 3
export const GROUP_CHECKS_PAGES = 4
export const GROUP_DICTIONARIES = 5
export const GROUP_MAX_PAGE_BYTES = 6
export const GROUP_MAX_INFLATED_BYTES = 7
export const GROUP_MAX_ROW_VALUES = 8
export const GROUP_SIZE = 9

// Why `readColumns` has returned. For all but the first, REPLY_COLUMN lacks something, which the caller supplies.
export const COLUMNS_READ = 0
/** Append bytes from REPLY_FROM to the window. */
export const NEEDS_BYTES = 1
/** Parse the header at REPLY_PAGE_OFFSET, which is unusual or encrypted, and call `setHeader`. */
export const NEEDS_HEADER = 2
/** Compare the source's CRC-32 with REPLY_CRC. */
export const NEEDS_CHECKSUM = 3
/** Decompress the source to the target. */
export const NEEDS_INFLATING = 4

// The reply to a call, in doubles. The caller sets the first six before it calls.
/** What is left of the batch's bytes. */
export const REPLY_BUDGET = 0
export const REPLY_INFLATED_BYTES = 1
export const REPLY_PAGES_READ = 2
/** Blocks that the batch has so far. */
export const REPLY_BLOCKS = 3
/** The bytes of the file that the joined area holds. */
export const REPLY_JOINED_START = 4
export const REPLY_JOINED_END = 5
export const REPLY_COLUMN = 6
/** The budget when the column's turn began, and the rows of the batch that it has begun. */
export const REPLY_BUDGET_BEFORE = 7
export const REPLY_ROWS_STARTED = 8
export const REPLY_PAGE_OFFSET = 9
/** Data pages before that page. */
export const REPLY_PAGE_ORDINAL = 10
export const REPLY_FROM = 11
/** Where the bytes end without which decoding cannot go on, and where those end that it will probably need. */
export const REPLY_NEEDED_END = 12
export const REPLY_LIKELY_END = 13
export const REPLY_SOURCE = 14
export const REPLY_SOURCE_BYTES = 15
export const REPLY_TARGET = 16
export const REPLY_TARGET_BYTES = 17
export const REPLY_CRC = 18
export const REPLY_SIZE = 19

// What a finished batch has of one node of the plan, in doubles. A buffer is given by its place: the number of the
// block that `copyOut` made for it, times STAGING_BYTES, plus its offset in that block. An absent one is at -1.
export const RESULT_LENGTH = 0
export const RESULT_NULL_COUNT = 1
export const RESULT_VALIDITY = 2
/** The offsets of a group or of byte arrays. */
export const RESULT_OFFSETS = 3
/** Fixed-width values, the data of byte arrays, or dictionary keys. */
export const RESULT_VALUES = 4
export const RESULT_VALUE_BYTES = 5
export const RESULT_HAS_KEYS = 6
/** With the first batch of keys: the dictionary's offsets. Its data is the next block. */
export const RESULT_DICTIONARY = 7
export const RESULT_SIZE = 8
/** Size of the area in which small results are put together. It is the most that a vector keeps alive of its neighbours. */
export const STAGING_BYTES = 131072
/** Size of the area that holds small chunks that were read together. */
export const JOINED_BYTES = 262144

// Faults. src/kernels/fault-errors.ts has their messages.
export const RUNS_END_EARLY = 0
export const LEVEL_TOO_HIGH = 1
export const LEVELS_INCONSISTENT = 2
export const KEY_OUT_OF_RANGE = 3
export const VALUES_END_EARLY = 4
export const DELTA_HEADER = 5
export const DELTA_WIDTH = 6
export const PREFIX_TOO_LONG = 7
export const DECIMAL_TOO_WIDE = 8
export const INT96_OVERFLOW = 9
export const ALP_VECTOR = 10
export const WRONG_LENGTH = 11
export const ALP_MODE = 12
export const ALP_VECTOR_SIZE = 13
export const DECIMAL_TOO_LONG = 14
export const KEY_WIDTH = 15
export const SPLIT_LENGTH = 16
export const LEVEL_ENCODING = 17
export const VALUE_ENCODING = 18
export const DICTIONARY_ENCODING = 19
export const DICTIONARY_TOO_SHORT = 20
export const DICTIONARY_NOT_FIRST = 21
export const LEVELS_PAST_PAGE = 22
export const PAGE_PAST_CHUNK = 23
export const SNAPPY_DAMAGED = 24
export const TOO_MANY_VALUES = 25
export const TOO_FEW_VALUES = 26
export const TOO_MANY_ROWS = 27
export const TOO_FEW_ROWS = 28
export const STARTS_INSIDE_ROW = 29
export const INDEX_DISAGREES = 30
export const PAGE_TOO_LARGE = 31
export const INFLATED_TOO_LARGE = 32
export const ROW_TOO_LONG = 33
export const OVER_BUDGET = 34
