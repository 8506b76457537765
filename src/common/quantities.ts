/** Formats a count with commas. Intl is not used, since starting it takes longer than most commands. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']
  let scaled = bytes
  let unit = 0
  for (; scaled >= 999.5 && unit < units.length - 1; unit++) scaled /= 1000
  return `${scaled.toFixed(unit > 0 && scaled < 99.95 ? 1 : 0)} ${units[unit]}`
}
