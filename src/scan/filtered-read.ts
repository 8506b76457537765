// The door to the code that only a scan with a filter needs: judging statistics, evaluating rows, and choosing the
// ranges in which the other columns are read for the rows that pass.
export { judge } from '../filter/judge.ts'
export { prepareFilter } from '../filter/prepare.ts'
export { FilterAhead } from './filter-ahead.ts'
export { PassingRows } from './passing-rows.ts'
export { joinPhases, passingBits, pickRows, reusedVectors } from './phases.ts'
