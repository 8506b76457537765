/**
 * False in the smaller build that a browser starts with. That one takes no shortcuts for special cases, and refuses the
 * rare encodings, whereupon the caller turns to the full build.
 */
export const IS_FULL_BUILD: bool = !isDefined(COMMON_ENCODINGS_ONLY)
