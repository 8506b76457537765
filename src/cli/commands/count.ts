// The commands that describe a query without printing its rows.
import { type Command, JSON_FLAG } from '../arguments.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls } from '../output/terminal.ts'

export const count: Command = {
  description: 'Count the rows that cat would print. Where metadata gives the answer, no data is read.',
  flags: { Output: { ...JSON_FLAG, ...PROGRESS_FLAG }, Query: QUERY_FLAGS, Input: INPUT_FLAGS },
  examples: ['intarsia count orders.parquet', `intarsia count 'logs/**/*.parquet' --where "status >= 500"`],
  async run(args) {
    const options = scanOptionsOf(args)
    const dataset = await openInput(args)
    const rows = await withProgress(args, () => dataset.scan(options).count())
    await (args.has('json') ? printJson({ rows }) : print(String(rows)))
  },
}

export const explain: Command = {
  description: 'Show the columns that a query reads, and the rows that statistics and indexes let it skip.',
  flags: { Output: JSON_FLAG, Query: QUERY_FLAGS, Input: INPUT_FLAGS },
  examples: ['intarsia explain orders.parquet --columns items.price --where "id = 4711"'],
  async run(args) {
    const options = scanOptionsOf(args)
    const explanation = await (await openInput(args)).scan(options).explain()
    if (args.has('json')) return printJson(explanation)
    await print(String(explanation).split('\n').map(escapeControls).join('\n'))
  },
}
