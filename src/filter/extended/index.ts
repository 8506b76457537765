// The operators that most filters do without, which are loaded apart. extension.ts lists them.
export { mayMeet } from '../../geo/envelope.ts'
export { matchBox } from './box.ts'
export { matchElements } from './elements.ts'
export { follow } from './follow.ts'
export { mergedParts } from './merge-parts.ts'
export { judgePair, matchPair } from './pair.ts'
export { matchPattern } from './pattern.ts'
export { matchVariants, variantCondition } from './variant.ts'
