import type { Field } from '../../common/data-type.ts'
import { findByName } from '../../schema/find-by-name.ts'
import { quoteName } from '../../schema/resolve.ts'
import { createBatch } from '../../vectors/batch.ts'
import type { Table } from '../../vectors/table.ts'
import type { Command } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import type { BatchStream } from '../formats/text.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { EXTRA_COLUMN_FLAGS, QUERY_FLAGS, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { PRINT_FLAGS, printRows } from '../output/rows.ts'

type NamedTerm = readonly [name: string, term: string]

const COUNT = 'count(*)'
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
    const dataset = await openInput(args)
    const keys = itemsOf(args.all('by')).map(text => namedTerm(text, dataset.schema))
    const values = args.has('agg')
      ? itemsOf(args.all('agg')).map(text => namedTerm(text, []))
      : [[keys.some(([name]) => name === 'count') ? COUNT : 'count', COUNT] as const]
    const terms = [...keys, ...values]
    const names = terms.map(([name]) => name)
    const repeated = names.find((name, i) => names.indexOf(name) < i)
    if (repeated) throw new UsageError(`Two columns of the result are named "${repeated}"; rename one with AS`)
    // `by` and `values` are objects, which put a name such as 2024 first. So the sort keys here, and the column order
    // below, are given explicitly.
    const sortKeys = itemsOf(orderBy ? args.all('sort') : []).map(key => sortKeyByName(key, terms))
    if (keys.some(([name]) => /^\d+$/.test(name))) sortKeys.push(...keys.map(([name]) => quoteName(name)))
    const table = await withProgress(args, onProgress =>
      dataset.scan({ ...options, onProgress }).aggregate({
        by: Object.fromEntries(keys),
        values: Object.fromEntries(values),
        orderBy: sortKeys.join(', ') || undefined,
        offset,
        limit,
      }),
    )
    await printRows(args, inColumnOrder(table, names))
  },
}

function inColumnOrder(table: Table, names: readonly string[]): BatchStream {
  const schema = names.map(name => findByName(table.schema, name) as Field)
  return {
    schema,
    async *[Symbol.asyncIterator]() {
      for (const batch of table.batches) {
        const vectors = names.map(name => batch.column(name))
        yield createBatch(schema, vectors, batch.numRows)
      }
    },
  }
}

function itemsOf(lists: readonly string[]): string[] {
  return lists.flatMap(list => {
    const items = (list.match(ITEM) ?? ['']).map(item => item.trim())
    if (items.includes('')) throw new UsageError(`A column name is missing in "${list}"`)
    return items
  })
}

/** Splits `TERM AS NAME`. Text that is exactly the name of one of `columns`, such as `Sold as new`, is not split. */
function namedTerm(text: string, columns: readonly Field[]): NamedTerm {
  if (findByName(columns, text)) return [text, text]
  const [, term = text, name = text] = ALIAS.exec(text) ?? []
  return [/^("[^"]*")+$/.test(name) ? name.slice(1, -1).replaceAll('""', '"') : name, term]
}

/** Rewrites a sort key to use its column's name. As in SQL, the key may repeat a term or give its position from 1. */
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
