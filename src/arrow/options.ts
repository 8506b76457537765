import { checkOptions, oneOf, type Rule, typed } from '../scan/check-options.ts'

/** Options of the conversions to Arrow. They apply at any depth. */
export interface ArrowOptions {
  /** How strings are exported. Default 'expand': as Utf8. With 'keep', every string field is a dictionary. */
  dictionaries?: 'expand' | 'keep'
  /** With 'number', 64-bit integers become Float64, and one beyond 2^53 - 1 is an error. Default 'bigint'. */
  int64?: 'bigint' | 'number'
  /** With 'number', each decimal becomes the nearest Float64. Default 'decimal'. */
  decimals?: 'decimal' | 'number'
  /** With 'ms', timestamps are rounded down to milliseconds. Default 'stored': each keeps its unit. */
  timestamps?: 'stored' | 'ms'
  /** Give back as FixedSizeList the lists that the writer's Arrow schema has as such. Default false. */
  fixedSizeLists?: boolean
}

export function checkArrowOptions(options: ArrowOptions): void {
  const rules: Record<keyof ArrowOptions, Rule> = {
    dictionaries: oneOf('expand', 'keep'),
    int64: oneOf('bigint', 'number'),
    decimals: oneOf('decimal', 'number'),
    timestamps: oneOf('stored', 'ms'),
    fixedSizeLists: typed('boolean'),
  }
  // Other members are let through, since one object may also hold the options of a scan or of `toIPC`.
  const known = Object.keys(rules).map(name => [name, options[name as keyof ArrowOptions] ?? undefined])
  checkOptions('toArrow', Object.fromEntries(known), rules)
}
