import { formatCount } from '../../common/quantities.ts'
import type { ColumnSummary, Failure, SchemaNode } from '../protocol.ts'
import { type BackendClient, LatestTask } from './client.ts'
import { byId, h, spansOf, styled } from './dom.ts'
import { withTaskBar } from './messages.ts'

/** The leaves at or below a node that a query can name. */
function summableLeaves(node: SchemaNode): SchemaNode[] {
  if (!node.path) return []
  return node.children.length === 0 || node.kind === 'variant' ? [node] : node.children.flatMap(summableLeaves)
}

/** One leaf's nulls, range and distribution, under the current filter. */
export class SummaryPanel {
  onSort: (leaf: SchemaNode) => void = () => {}
  readonly #panel = byId('summary')
  readonly #body = byId('summary-body')
  readonly #chooser = byId<HTMLSelectElement>('summary-leaf')
  readonly #loading = new LatestTask()
  #isStopped = false
  #shown: { client: BackendClient; column: SchemaNode; leaves: SchemaNode[]; where: string } | undefined

  constructor() {
    this.#chooser.addEventListener('change', () => void this.#load())
    byId('summary-sort').addEventListener('click', () => this.#leaf && this.onSort(this.#leaf))
  }

  get isOpen(): boolean {
    return !this.#panel.hidden
  }

  get #leaf(): SchemaNode | undefined {
    return this.#shown?.leaves[this.#chooser.selectedIndex]
  }

  /** Shows the first leaf under `node` or, without one, the leaf of this column that was shown last. */
  show(client: BackendClient, column: SchemaNode, where: string, node?: SchemaNode): void {
    const before = { leaf: this.#leaf, where: this.#shown?.where }
    if (column !== this.#shown?.column) {
      this.#chooser.replaceChildren(...summableLeaves(column).map(({ label }) => h('option', {}, label)))
    }
    const leaves = summableLeaves(column)
    this.#shown = { client, column, leaves, where }
    if (node) this.#chooser.selectedIndex = Math.max(0, leaves.indexOf(summableLeaves(node)[0]))
    this.#panel.hidden = false
    if (this.#leaf !== before.leaf || where !== before.where) void this.#load()
  }

  /** Loads the summary again if it failed or was cancelled. */
  retry(): void {
    if (this.#shown && this.#isStopped) void this.#load()
  }

  focus(): void {
    this.#chooser.focus()
  }

  close(): void {
    this.#loading.cancel()
    this.#shown = undefined
    this.#panel.hidden = true
  }

  async #load(): Promise<void> {
    const leaf = this.#leaf
    const signal = this.#loading.next()
    this.#isStopped = false
    byId('summary-sort').hidden = !leaf?.isSortable
    if (!this.#shown || !leaf?.path) return this.#body.replaceChildren(h('p', {}, 'This column holds no values.'))
    const { client, where } = this.#shown
    const input = { where, path: leaf.path }
    const stop = (...texts: HTMLElement[]): void => {
      const again = h('button', { type: 'button', title: 'r' }, 'Try again')
      again.onclick = () => {
        this.focus()
        void this.#load()
      }
      this.#loading.cancel()
      this.#isStopped = true
      this.#body.replaceChildren(...texts, again)
    }
    this.#body.replaceChildren(h('p.loading', {}, 'Counting…'))
    try {
      const task = { label: `Summing up ${leaf.label}`, signal, onCancel: () => stop(h('p', {}, 'Cancelled.')) }
      const summary = await withTaskBar(task, onProgress => client.call('summarize', input, signal, onProgress))
      this.#body.replaceChildren(...elementsOf(summary, leaf, where))
    } catch (failure) {
      const { message, detail } = failure as Failure
      stop(h('p.t-error', {}, message), h('p.detail', {}, detail))
    }
  }
}

function elementsOf(summary: ColumnSummary, leaf: SchemaNode, where: string): HTMLElement[] {
  const { count, isRepeated, nulls, min, max, caption, bars } = summary
  const fact = (term: string, ...value: (Node | string)[]): HTMLElement[] => [h('dt', {}, term), h('dd', {}, ...value)]
  const facts = [
    ...fact('Type', leaf.type),
    ...fact(isRepeated ? 'Items' : 'Rows', formatCount(count) + (where ? ', under the filter' : '')),
    ...fact('Nulls', formatCount(nulls) + (nulls > 0 ? ` (${percentOf(nulls, count)})` : '')),
    ...(min && max ? [...fact('Least', ...spansOf(min)), ...fact('Greatest', ...spansOf(max))] : []),
  ]
  if (bars.length === 0) return [h('dl', {}, ...facts)]
  const tallest = Math.max(...bars.map(bar => bar.count))
  const rows = bars.map(bar =>
    h(
      'tr',
      { title: percentOf(bar.count, count) },
      h('th', { scope: 'row', title: bar.label.map(([, text]) => text).join('') }, ...spansOf(bar.label)),
      h('td.share', {}, bar.count > 0 && styled(h('div'), { width: `${(100 * bar.count) / tallest}%` })),
      h('td.count', {}, formatCount(bar.count)),
    ),
  )
  return [h('dl', {}, ...facts), h('table', {}, h('caption', {}, caption), ...rows)]
}

/** Never rounded to none or to all. */
function percentOf(part: number, whole: number): string {
  const text = ((100 * part) / whole).toFixed(1)
  if (text === '0.0' && part > 0) return 'under 0.1%'
  return text === '100.0' && part < whole ? 'over 99.9%' : `${text}%`
}
