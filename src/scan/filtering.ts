// What only a scan with a filter needs. prune.ts loads it on first use.

export { mergeVectors } from '../compute/merge.ts'
export { evaluate } from '../filter/evaluate.ts'
export { judge } from '../filter/judge.ts'
