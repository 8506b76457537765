/** What a terminal would act on: C0, DEL, C1, line and paragraph separators, and the controls of text direction. */
const CONTROLS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Replaces control characters by JSON's escapes, so JSON text on one line keeps its meaning. */
export function escapeControls(text: string): string {
  return text.replace(
    CONTROLS,
    control => SHORT_ESCAPES[control] ?? `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export type Style = Readonly<Record<'bold' | 'dim' | 'red' | 'green' | 'cyan', (text: string) => string>>

const plain = (text: string): string => text
const paint = (on: number, off: number) => (text: string) => text && `\x1b[${on}m${text}\x1b[${off}m`

export const NO_STYLE: Style = { bold: plain, dim: plain, red: plain, green: plain, cyan: plain }
const COLOURED: Style = {
  bold: paint(1, 22),
  dim: paint(2, 22),
  red: paint(31, 39),
  green: paint(32, 39),
  cyan: paint(36, 39),
}

export function styleOf(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env
  if (NO_COLOR || FORCE_COLOR === '0') return NO_STYLE
  return FORCE_COLOR || (stream.isTTY && TERM !== 'dumb') ? COLOURED : NO_STYLE
}

/** Columns that a line may take. A pipe, or a terminal that does not know its size, has no limit. */
export function widthOf(stream: NodeJS.WriteStream): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY
}
