// Results as Markdown, padded so that the same text reads well on a terminal.

export function formatNumber(value) {
  if (Number.isInteger(value) || Math.abs(value) >= 100) return Math.round(value).toLocaleString('en-US')
  return Math.abs(value) < 0.001 ? value.toFixed(4) : value.toPrecision(3)
}

export function formatCell(cell) {
  if (typeof cell === 'string') return cell.replace(/\p{Cc}/gu, '?').replaceAll('|', '\\|')
  const { value, unit } = typeof cell === 'number' ? { value: cell, unit: '' } : (cell ?? {})
  return Number.isFinite(value) ? formatNumber(value) + unit : '–'
}

export function renderGrid({ columns, rows }) {
  const numeric = columns.map((_, column) => rows.some(row => typeof row[column] !== 'string'))
  const [head, ...body] = [columns, ...rows].map(row => row.map(formatCell))
  const widths = columns.map((_, column) => Math.max(3, ...[head, ...body].map(row => row[column].length)))
  const pad = (text, column) => (numeric[column] ? text.padStart(widths[column]) : text.padEnd(widths[column]))
  const rule = widths.map((width, column) => (numeric[column] ? ':' : '-').padStart(width, '-'))
  const lines = [head, rule, ...body].map(row => `| ${row.map(pad).join(' | ')} |`)
  return lines.join('\n')
}

const renderTable = table => [`### ${table.title}`, renderGrid(table), table.note].filter(Boolean).join('\n\n')

export function renderResult({ command, machine, tables }) {
  return [`\`${command}\` on ${machine}.`, ...tables.map(renderTable)].join('\n\n')
}
