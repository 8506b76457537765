// Text from a file, made visible. Unquoted text is verbatim; within quotes a backslash starts an escape.

/** Controls, direction overrides, zero-width and separator characters. A joiner inside an emoji is seen in its effect. */
const INVISIBLE = /(?!(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier}|\uFE0F)\u200D)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

export function visible(text: string): string {
  return text.replace(INVISIBLE, code => SHORT_ESCAPES[code] ?? `\\u{${code.codePointAt(0)?.toString(16)}}`)
}

export function quoted(text: string): string {
  return `"${visible(text.replace(/["\\]/g, '\\$&'))}"`
}

/** The text, quoted only where it could otherwise be mistaken for something else. */
export function shown(text: string): string {
  return /^$|^null$|^["\s]|\s$/.test(text) || visible(text) !== text ? quoted(text) : text
}
