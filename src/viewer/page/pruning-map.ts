import { formatCount, plural } from '../../common/quantities.ts'
import { clipRanges, countRows } from '../../common/row-ranges.ts'
import type { RowGroupOutcome } from '../protocol.ts'
import { byId, clamp, h, styled } from './dom.ts'

const STAGES: Record<string, string | undefined> = {
  file: 'partition or log',
  statistics: 'statistics',
  pageIndex: 'page index',
  bloomFilter: 'bloom filter',
  dictionary: 'dictionary',
}
const MAX_TILES = 4096
/** With more row groups than this, tiles are too small for labels. */
const MAX_LABELLED_TILES = 128
/** Pages that would be narrower than this are drawn without gaps between them. */
const PAGE_PIXELS = 4

interface RowRun {
  readonly rows: number
  readonly isLeft: boolean
}

/** Row groups as tiles, and below them the pages of one leaf in one of them, coloured by what pruning did. */
export class PruningMap {
  onSelect: (firstRow: number) => void = () => {}
  readonly #element = byId('map')
  readonly #strip = byId('pages')
  #leaf: string | undefined
  #groups: readonly RowGroupOutcome[] = []
  #pages = new Map<number, number[]>()
  #current = 0

  constructor() {
    const element = this.#element
    const tileAt = ({ target }: Event): number => Number((target as Element).closest('.tile')?.id.slice('tile-'.length))
    element.addEventListener('pointerover', event => this.#describe(tileAt(event)))
    addEventListener('resize', () => this.#describe(-1))
    element.addEventListener('focus', () => this.#moveTo(this.#current))
    for (const type of ['pointerleave', 'blur']) element.addEventListener(type, () => this.#describe(-1))
    element.addEventListener('click', event => {
      if (Number.isNaN(tileAt(event))) return
      this.#moveTo(tileAt(event))
      this.onSelect(this.#groups[this.#current].firstRow)
    })
    element.addEventListener('keydown', event => {
      const far = this.#groups.length
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -far, End: far }[event.key]
      if (step) this.#moveTo(this.#current + step)
      else if (event.key === 'Enter' && far > 0) this.onSelect(this.#groups[this.#current].firstRow)
      else return
      event.preventDefault()
    })
  }

  /** The row groups whose pages are worth fetching. */
  get wantsPagesOf(): number[] {
    const groups = this.#groups
    const wanted = groups.length <= MAX_LABELLED_TILES ? groups : groups.filter(({ left }) => left.length > 0)
    return wanted.slice(0, MAX_LABELLED_TILES).map(({ index }) => index)
  }

  show(groups: readonly RowGroupOutcome[], isFiltered: boolean): void {
    this.#groups = groups
    // The pages worth seeing first are those of a row group that was pruned in part.
    const partly = groups.findIndex(({ left, prunedBy }) => prunedBy && left.length > 0)
    const first = partly >= 0 ? partly : groups.findIndex(({ left }) => left.length > 0)
    this.#current = first < MAX_TILES ? Math.max(0, first) : 0
    const rows = new Map<string, number>([['left', 0]])
    for (const { left, numRows, prunedBy } of groups) {
      rows.set('left', (rows.get('left') ?? 0) + countRows(left))
      if (prunedBy) rows.set(prunedBy, (rows.get(prunedBy) ?? 0) + numRows - countRows(left))
    }
    const legend = [...rows].map(([stage, count]) => {
      const what = stage === 'left' ? 'left to test' : `pruned by ${STAGES[stage]}`
      return h('li', {}, h(`span.swatch.${stage}`), `${plural(count, 'row')} ${what}`)
    })
    byId('legend').replaceChildren(...(isFiltered ? legend : []))
    const kept = groups.filter(({ left }) => left.length > 0).length
    let summary = plural(groups.length, 'row group')
    if (isFiltered) summary = `${formatCount(kept)} of ${summary} left`
    if (groups.length > MAX_TILES) summary += `; the first ${formatCount(MAX_TILES)} are drawn`
    byId('map-caption').textContent = summary
    this.showPages(new Map())
  }

  showPages(pages: Map<number, number[]>, leaf?: string): void {
    this.#pages = pages
    this.#leaf = leaf
    this.#element.classList.toggle('dense', this.#groups.length > MAX_LABELLED_TILES)
    this.#element.replaceChildren(...this.#groups.slice(0, MAX_TILES).map((group, i) => this.#tile(group, i)))
    this.#element.removeAttribute('aria-activedescendant')
    this.#describe(-1)
  }

  /** The rows of each page, and whether any of them is left. */
  #pagesOf({ index, numRows, left }: RowGroupOutcome): RowRun[] | undefined {
    return this.#pages.get(index)?.map((start, i, starts) => {
      const end = starts[i + 1] ?? numRows
      return { rows: end - start, isLeft: clipRanges(left, start, end).length > 0 }
    })
  }

  #tile(group: RowGroupOutcome, at: number): HTMLElement {
    const attributes = {
      role: 'option',
      id: `tile-${at}`,
      'aria-label': this.#text(group),
      'aria-selected': at === this.#current,
    }
    const bar = h('div.stretches', {}, ...barsOf(group, runsOf(group)))
    return styled(h('div.tile', attributes, bar, h('span', {}, String(group.index))), {
      flexGrow: String(group.numRows),
    })
  }

  #drawPages(group: RowGroupOutcome | undefined): void {
    const pages = group && this.#pagesOf(group)
    let note = group ? `Row group ${group.index}` : ''
    if (pages) note += `: ${plural(pages.length, 'page')} of ${this.#leaf}`
    else if (group && this.#leaf !== undefined && this.wantsPagesOf.includes(group.index)) {
      note += `: no page index for ${this.#leaf}`
    }
    byId('map-note').textContent = byId('map-note').title = note
    const haveRoom = pages && pages.length * PAGE_PIXELS <= this.#strip.clientWidth
    this.#strip.replaceChildren(...(group ? barsOf(group, haveRoom ? pages : runsOf(group)) : []))
  }

  #text(group: RowGroupOutcome): string {
    const { index, file, firstRow, numRows, left, prunedBy } = group
    const pages = this.#pagesOf(group)
    const parts = [`Row group ${index}: rows ${formatCount(firstRow)} to ${formatCount(firstRow + numRows - 1)}`]
    if (pages) parts.push(plural(pages.length, 'page'))
    if (prunedBy) {
      const pruned = pages
        ? formatCount(pages.filter(({ isLeft }) => !isLeft).length)
        : plural(numRows - countRows(left), 'row')
      parts.push(`${left.length > 0 ? pruned : 'all'} pruned by ${STAGES[prunedBy]}`)
    }
    return parts.join(', ') + (file ? `, in ${file}` : '')
  }

  #describe(at: number): void {
    byId('map-detail').textContent = this.#groups[at] ? this.#text(this.#groups[at]) : ''
    this.#drawPages(this.#groups[at] ?? this.#groups[this.#current])
  }

  #moveTo(at: number): void {
    const { children } = this.#element
    if (children.length === 0) return
    children[this.#current].setAttribute('aria-selected', 'false')
    this.#current = clamp(at, 0, children.length - 1)
    const tile = children[this.#current]
    tile.setAttribute('aria-selected', 'true')
    if (this.#element.matches(':focus-visible')) tile.scrollIntoView({ block: 'nearest' })
    this.#element.setAttribute('aria-activedescendant', tile.id)
    this.#describe(this.#current)
  }
}

/** The rows of a row group, as runs that were pruned and runs that were left. */
function runsOf({ left, numRows }: RowGroupOutcome): RowRun[] {
  const edges = [0, ...left, numRows]
  return edges.slice(1).map((end, i) => ({ rows: end - edges[i], isLeft: i % 2 === 1 }))
}

function barsOf({ prunedBy }: RowGroupOutcome, stretches: readonly RowRun[]): HTMLElement[] {
  return stretches
    .filter(({ rows }) => rows > 0)
    .map(({ rows, isLeft }) => styled(h(`div.${isLeft ? 'left' : prunedBy}`), { flexGrow: String(rows) }))
}
