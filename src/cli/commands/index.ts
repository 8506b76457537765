import { onDemand } from '../../common/on-demand.ts'
import type { Command } from '../arguments.ts'
import { cat, head, sample, tail } from './cat.ts'
import { count, explain } from './count.ts'

type CommandModule = { command: Command }

// These commands need code that would slow the start of `head`.
const schema = onDemand('the schema command', () => import('./schema.ts'))
const meta = onDemand('the meta command', () => import('./meta.ts'))
const group = onDemand('the group command', () => import('./group.ts'))
const stats = onDemand('the stats command', () => import('./stats.ts'))
const history = onDemand('the history command', () => import('./history.ts'))
const convert = onDemand('the convert command', () => import('./convert.ts'))
const verify = onDemand('the verify command', () => import('./verify.ts'))
const bench = onDemand('the bench command', () => import('./bench.ts'))
const view = onDemand('the view command', () => import('./view.ts'))

/** The commands, in the order of the help. */
export const COMMANDS: Readonly<Record<string, { summary: string; load(): CommandModule | Promise<CommandModule> }>> = {
  head: { summary: 'Print the first rows', load: () => ({ command: head }) },
  tail: { summary: 'Print the last rows', load: () => ({ command: tail }) },
  sample: { summary: 'Print rows drawn at random', load: () => ({ command: sample }) },
  cat: { summary: 'Print rows as a table, NDJSON, JSON, CSV or TSV', load: () => ({ command: cat }) },
  schema: { summary: 'Show the columns and their types as a tree', load: schema },
  meta: { summary: 'Show the writer, row groups, sizes, encodings and statistics', load: meta },
  history: { summary: 'List the versions of a Delta or Iceberg table', load: history },
  count: { summary: 'Count rows', load: () => ({ command: count }) },
  group: { summary: 'Count, sum and average rows by group', load: group },
  stats: { summary: "Show each column's nulls, range, mean and distinct values", load: stats },
  explain: { summary: 'Show what a query would read, and what it would skip', load: () => ({ command: explain }) },
  convert: { summary: 'Write NDJSON, JSON, CSV, TSV or Arrow IPC', load: convert },
  verify: { summary: 'Decode everything, and check checksums and statistics', load: verify },
  bench: { summary: 'Time the vectorized reader against the row-based one', load: bench },
  view: { summary: 'Browse and filter files in a web page', load: view },
}
