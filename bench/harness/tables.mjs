// What a suite returns: tables of the form { title, note?, columns, rows }. A cell is a text or a figure.
// The manual leaves out a table that is a `detail`, and swaps the rows and columns of one that is `sideways`.
// NaN stands for a figure that was not measured, so it carries through arithmetic and prints as a dash.

export const figure = (value, unit = '') => ({ value, unit })
export const ms = value => figure(value, ' ms')
export const times = value => figure(value, '×')
export const percent = share => figure(share * 100, '%')
export const megabytes = bytes => figure(bytes / 1e6, ' MB')

export const geometricMean = values => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)

/** The least of the values that were measured. */
export function least(values) {
  const measured = values.filter(value => !Number.isNaN(value))
  return measured.length > 0 ? Math.min(...measured) : Number.NaN
}

/** The geometric mean and the least of the ratios that were measured, as figures. */
export function meanAndWorst(ratios) {
  const measured = ratios.filter(ratio => !Number.isNaN(ratio))
  return [times(geometricMean(measured)), times(least(measured))]
}

/** Adds rows with the geometric mean and the worst of each column of ratios. The first column has the rows' names. */
export function withSummary(rows) {
  if (rows.length === 0) return rows
  const summaries = rows[0].map((cell, column) =>
    cell?.unit === '×' ? meanAndWorst(rows.map(row => row[column].value)) : ['', ''],
  )
  return [
    ...rows,
    ...['Geometric mean', 'Worst'].map((name, at) => [name, ...summaries.slice(1).map(pair => pair[at])]),
  ]
}

/** Rows of `targets` for the geometric mean and the worst of `ratios`. */
export function summaryTargets(label, ratios, mean, worst) {
  const measured = meanAndWorst(ratios)
  return [
    atLeast(`${label}: geometric mean`, measured[0], mean),
    worst && atLeast(`${label}: worst`, measured[1], worst),
  ]
}

/** A row of `targets`. The bound is in the unit of the measured figure. */
export const atLeast = (label, measured, bound) => target(label, measured, `≥ ${bound}`, measured.value >= bound)
export const atMost = (label, measured, bound) => target(label, measured, `≤ ${bound}`, measured.value <= bound)

function target(label, measured, bound, met) {
  return Number.isNaN(measured.value) ? undefined : [label, measured, bound + measured.unit, met ? 'met' : '**missed**']
}

/** Targets beside what was measured. Those whose readers did not run are left out. */
export function targets(rows, note) {
  return { title: 'Targets', detail: true, note, columns: ['', 'Measured', 'Target', ''], rows: rows.filter(Boolean) }
}
