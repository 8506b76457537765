// Writes a suite's result into docs/benchmarks.md, and its chart and headline figures into README.md.
import { readFileSync, writeFileSync } from 'node:fs'
import { drawChart } from './chart.mjs'
import { formatCell, renderGrid } from './render.mjs'

/** The rows of the README's table. A table's `headline` gives some by key, as [warm, first read] of [mean, worst]. */
const HEADLINES = {
  native: 'Ten data sets, against the fastest of pyarrow, Polars and DuckDB on each',
  parquetWasm: 'The same, against parquet-wasm',
  browser: 'The same in Chromium, against parquet-wasm',
  rows: 'The same with `toRows()`, against hyparquet',
  eight: 'Eight files with large row groups, against the fastest native reader',
}

const marksOf = name => [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`]

/** What stands between a pair of marks, or undefined if the page has none. */
function regionOf(page, name) {
  const [opening, closing] = marksOf(name)
  const start = page.indexOf(opening)
  if (start < 0) return undefined
  const end = page.indexOf(closing, start)
  if (end < 0) throw new Error(`The page has ${opening} but no ${closing}`)
  return page.slice(start + opening.length, end)
}

/** Replaces what stands between a pair of marks, or else adds the marks at the end. */
function withRegion(page, name, text) {
  const [opening, closing] = marksOf(name)
  const [old, region] = [regionOf(page, name), `${opening}\n${text}\n${closing}`]
  return old === undefined ? `${page}\n${region}\n` : page.replace(opening + old + closing, () => region)
}

function sideways({ columns, rows }) {
  const [head, ...body] = columns.map((name, column) => [name, ...rows.map(row => row[column])])
  return { columns: ['', ...head.slice(1)], rows: body }
}

/** The page names the machine of the default suite once. A result from another machine names its own. */
export function withResult(page, { suite, command, machine, tables }) {
  const shown = tables.filter(table => !table.detail)
  if (shown.length === 0) return page
  const where = `Measured on ${machine}.`
  const named = suite === 'field' ? withRegion(page, 'machine', where) : page
  const source = ` (\`${command}\`${regionOf(named, 'machine')?.includes(where) ? '' : ` on ${machine}`})`
  const parts = shown.map((table, index) => {
    const caption = `**${table.title}**${index === 0 ? source : ''}. ${table.note ?? ''}`.trim()
    return `${caption}\n\n${renderGrid(table.sideways ? sideways(table) : table)}`
  })
  return withRegion(named, suite, parts.join('\n\n'))
}

/** Rewrites the rows of the headline that a result gives, and keeps the others. */
export function withHeadline(readme, { tables }) {
  const given = Object.assign({}, ...tables.map(table => table.headline))
  if (Object.keys(given).length === 0) return readme
  const cellOf = pair => (pair ? `${formatCell(pair[0])} (${formatCell(pair[1])})` : '')
  const kept = regionOf(readme, 'headline').split('\n')
  const rows = Object.entries(HEADLINES).map(([key, label]) =>
    given[key]
      ? `| ${label} | ${cellOf(given[key][0])} | ${cellOf(given[key][1])} |`
      : kept.find(line => line.startsWith(`| ${label} |`)),
  )
  const head = ['| Times as fast: geometric mean (worst) | Warm | First read of a process |', '|---|---:|---:|']
  const page = withRegion(readme, 'headline', [...head, ...rows.filter(Boolean)].join('\n'))
  return given.losses ? withRegion(page, 'losses', given.losses) : page
}

export function publish(result, root) {
  const edit = (path, change) =>
    writeFileSync(new URL(path, root), change(readFileSync(new URL(path, root), 'utf8'), result))
  edit('docs/benchmarks.md', withResult)
  edit('README.md', withHeadline)
  const chart = result.tables.find(table => table.chart)?.chart
  if (chart) writeFileSync(new URL('docs/benchmarks.svg', root), drawChart({ ...chart, footnote: result.machine }))
}
