import { quoteName } from '../../schema/resolve.ts'
import type { Command } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { EXTRA_COLUMN_FLAGS, QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { PRINT_FLAGS, printRows } from '../output/rows.ts'

type NamedTerm = readonly [name: string, term: string]

/** The text up to a comma that is outside quotes and parentheses. */
const ITEM = /(?:"[^"]*"|\((?:"[^"]*"|[^()"])*\)|[^,])+/g
const ALIAS = /^(.*\S)\s+as\s+((?:"[^"]*")+|[^\s"()]+)$/is
const SORT_KEY = /^(.*?)((?:\s+(?:asc|desc))?(?:\s+nulls\s+(?:first|last))?)$/is

const { columns: _, ...GROUP_QUERY_FLAGS } = QUERY_FLAGS

export const command: Command = {
  description:
    "Print one row for each group, as SQL's GROUP BY does. A path through a list or a map groups its items. " +
    'Add AS NAME to a key or an aggregate to name its column.',
  flags: {
    Groups: {
      by: {
        short: 'b',
        value: 'KEYS',
        help: 'Columns, or year(x), month(x), day(x), hour(x), minute(x), bin(x, WIDTH), key(map). Default: one group',
      },
      agg: {
        short: 'a',
        value: 'AGGREGATES',
        help: 'count(*), count(x), count(DISTINCT x), sum(x), avg(x), min(x), max(x). Default: count(*) AS count',
      },
    },
    Output: { ...PRINT_FLAGS, ...EXTRA_COLUMN_FLAGS, ...PROGRESS_FLAG },
    Query: {
      ...GROUP_QUERY_FLAGS,
      sort: { ...QUERY_FLAGS.sort, help: 'Order the groups by columns of the result (default: by the keys)' },
      offset: { ...QUERY_FLAGS.offset, help: 'Skip N groups' },
      limit: { ...QUERY_FLAGS.limit, help: 'Stop after N groups' },
    },
    Input: INPUT_FLAGS,
  },
  examples: [
    'intarsia group orders.parquet --by shop.country --sort "count DESC" -n 5',
    'intarsia group orders/ --by "month(placed)" --agg "sum(total) AS sales"',
  ],
  async run(args) {
    const { orderBy, offset, limit, ...options } = scanOptionsOf(args)
    const keys = itemsOf(args.all('by')).map(namedTerm)
    const values = itemsOf(args.has('agg') ? args.all('agg') : ['count(*) AS count']).map(namedTerm)
    const terms = [...keys, ...values]
    const repeated = terms.find(([name], i) => terms.findIndex(([other]) => other === name) < i)
    if (repeated) throw new UsageError(`Two columns of the result are named "${repeated[0]}"; rename one with AS`)
    const dataset = await openInput(args)
    const { schema, batches } = await withProgress(args, onProgress =>
      dataset.scan({ ...options, onProgress }).aggregate({
        by: Object.fromEntries(keys),
        values: Object.fromEntries(values),
        orderBy:
          orderBy &&
          itemsOf(args.all('sort'))
            .map(key => sortKeyByName(key, terms))
            .join(', '),
        offset,
        limit,
      }),
    )
    await printRows(args, {
      schema,
      async *[Symbol.asyncIterator]() {
        yield* batches
      },
    })
  },
}

function itemsOf(lists: readonly string[]): string[] {
  return lists.flatMap(list => {
    const items = (list.match(ITEM) ?? ['']).map(item => item.trim())
    if (items.includes('')) throw new UsageError(`A column name is missing in "${list}"`)
    return items
  })
}

function namedTerm(text: string): NamedTerm {
  const [, term = text, name = text] = ALIAS.exec(text) ?? []
  return [/^("[^"]*")+$/.test(name) ? name.slice(1, -1).replaceAll('""', '"') : name, term]
}

/** As in SQL, a sort key may repeat a term, or give its position from 1, in place of its name. */
function sortKeyByName(key: string, terms: readonly NamedTerm[]): string {
  const [, subject, direction] = SORT_KEY.exec(key) as string[]
  const found =
    terms.find(([name]) => name === subject) ??
    terms.find(([, term]) => withLowerCaseFunction(term) === withLowerCaseFunction(subject)) ??
    terms[Number(subject) - 1]
  return found ? quoteName(found[0]) + direction : key
}

function withLowerCaseFunction(term: string): string {
  return term.replace(/^\w+\(/, start => start.toLowerCase())
}
