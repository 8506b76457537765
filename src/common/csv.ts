// The rules that the command line's CSV and the viewer's have in common.

/** Characters that make a cell quoted. A spreadsheet that splits on `;` or tab would start a cell, and a formula, there. */
export const QUOTED_CHARACTERS = '",\r\n;\t'

/** Text that a spreadsheet would run, and that is therefore written after an apostrophe. A negative number is not. */
export const FORMULA = /^(?!-(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$)(?:[\t\r\n]| *[=+\-@＝＋－＠])/i
