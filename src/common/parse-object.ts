/** Parses metadata that should be a JSON object. Undefined for any other text. */
export function parseObject(text: string | null | undefined): Record<string, unknown> | undefined {
  try {
    return text?.trimStart().startsWith('{') ? JSON.parse(text) : undefined
  } catch {
    return undefined
  }
}
