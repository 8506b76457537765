// What a scan needs only if it picks rows or makes up columns. partition-scan.ts loads it on first use.
export { conform } from '../compute/conform.ts'
export { withLayout } from '../compute/layout.ts'
export { take } from '../compute/take.ts'
export { repeatedText, rowNumbers } from './extra-columns.ts'
export { longestGap, planFetch, rowsAt } from './selection.ts'
