import { onDemand } from '../../common/on-demand.ts'
import type { Command } from '../arguments.ts'
import { cat, head } from './cat.ts'
import { count, explain } from './count.ts'

type CommandModule = { command: Command }

// These commands need code that would slow the start of `head`.
const schema = onDemand('the schema command', () => import('./schema.ts'))
const meta = onDemand('the meta command', () => import('./meta.ts'))
const convert = onDemand('the convert command', () => import('./convert.ts'))
const verify = onDemand('the verify command', () => import('./verify.ts'))
const bench = onDemand('the bench command', () => import('./bench.ts'))
const view = onDemand('the view command', () => import('./view.ts'))

/** The commands, in the order of the help. */
export const COMMANDS: Readonly<Record<string, { summary: string; load(): CommandModule | Promise<CommandModule> }>> = {
  head: { summary: 'Print the first rows', load: () => ({ command: head }) },
  cat: { summary: 'Print rows as a table, NDJSON, JSON or CSV', load: () => ({ command: cat }) },
  schema: { summary: 'Show the columns and their types as a tree', load: schema },
  meta: { summary: 'Show the writer, row groups, sizes, encodings and statistics', load: meta },
  count: { summary: 'Count rows', load: () => ({ command: count }) },
  explain: { summary: 'Show what a query would read, and what it would skip', load: () => ({ command: explain }) },
  convert: { summary: 'Write NDJSON, JSON, CSV or Arrow IPC', load: convert },
  verify: { summary: 'Decode everything, and check checksums and statistics', load: verify },
  bench: { summary: 'Time the vectorized reader against the row-based one', load: bench },
  view: { summary: 'Browse and filter files in a web page', load: view },
}
