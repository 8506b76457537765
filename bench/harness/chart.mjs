// Small bar charts, one for each data set and each on its own scale. The picture brings its own background, so it
// stays legible where a page's theme and the system's colour scheme disagree.
import { formatNumber } from './render.mjs'

const WIDTH = 840
const MARGIN = 20
const PANELS_ACROSS = 3
const LABEL_WIDTH = 92
const VALUE_WIDTH = 78
const ROW_HEIGHT = 18
const HEADER_HEIGHT = 62

const STYLE = `
  text { font: 12px system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #57606a }
  .title { font-size: 17px } .panel { font-size: 13px } .title, .panel, text.own { font-weight: 600; fill: #1f2328 }
  .paper { fill: #ffffff; stroke: #d0d7de } rect.own { fill: #c2570c } rect.peer { fill: #8c959f }
  rect.first { opacity: 0.35 }
  @media (prefers-color-scheme: dark) {
    text { fill: #9ea7b3 } .title, .panel, text.own { fill: #f0f6fc }
    .paper { fill: #0d1117; stroke: #30363d } rect.own { fill: #f0883e } rect.peer { fill: #768390 }
  }`

const escapeXml = text => text.replace(/[&<>"]/g, character => `&#${character.charCodeAt(0)};`)
const label = (x, y, kind, text, anchor = 'start') =>
  `<text x="${Math.round(x)}" y="${y}" class="${kind}" text-anchor="${anchor}">${escapeXml(text)}</text>`

function drawPanel({ name, bars }, left, top, width) {
  const longest = Math.max(...bars.map(bar => bar.first))
  const start = left + LABEL_WIDTH
  const drawn = bars.flatMap((bar, index) => {
    const kind = index === 0 ? 'own' : 'peer'
    const y = top + 22 + index * ROW_HEIGHT
    const lengthOf = value => Math.max(1, Math.round((value / longest) * (width - LABEL_WIDTH - VALUE_WIDTH)))
    const rect = (value, classes) =>
      `<rect x="${start}" y="${y}" width="${lengthOf(value)}" height="13" rx="2" class="${classes}"/>`
    const figures = [bar.warm, bar.first].map(value => formatNumber(Math.round(value) || value))
    return [
      label(start - 8, y + 11, kind, bar.name, 'end'),
      rect(bar.first, `${kind} first`),
      rect(bar.warm, kind),
      label(start + lengthOf(bar.first) + 5, y + 11, kind, figures.join(' / ')),
    ]
  })
  return [label(start, top + 14, 'panel', name), ...drawn]
}

/** Each panel is { name, bars: [{ name, warm, first }] }, and its first bar is the highlighted one. */
export function drawChart({ title, subtitle, panels, footnote }) {
  const panelWidth = Math.floor((WIDTH - 2 * MARGIN) / PANELS_ACROSS)
  const panelHeight = 36 + ROW_HEIGHT * Math.max(...panels.map(panel => panel.bars.length))
  const height = HEADER_HEIGHT + panelHeight * Math.ceil(panels.length / PANELS_ACROSS) + 28
  const drawn = panels.flatMap((panel, index) => {
    const top = HEADER_HEIGHT + Math.floor(index / PANELS_ACROSS) * panelHeight
    return drawPanel(panel, MARGIN + (index % PANELS_ACROSS) * panelWidth, top, panelWidth)
  })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${escapeXml(title)}</title>`,
    `<style>${STYLE}\n</style>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="6" class="paper"/>`,
    label(MARGIN, 30, 'title', title),
    label(MARGIN, 49, 'note', subtitle),
    ...drawn,
    label(MARGIN, height - 14, 'note', footnote),
    '</svg>\n',
  ].join('\n')
}
