import { formatBytes } from '../../common/quantities.ts'
import type { SchemaNode } from '../protocol.ts'
import { byId, h, styled } from './dom.ts'
import { distinctFrom, nameElement } from './names.ts'
import { type Branch, Tree, type TreeItem } from './tree.ts'

const ITEMS_AT_A_TIME = 200
/** A schema with more leaves than this starts folded. */
const OPEN_LEAVES = 100

export function leafNodesOf(nodes: readonly SchemaNode[]): SchemaNode[] {
  return nodes.flatMap(node => (node.children.length === 0 ? [node] : leafNodesOf(node.children)))
}

/** The schema as a tree, with each leaf's stored size as a bar. */
export class SchemaPanel {
  onSelect: (column: number, node: SchemaNode) => void = () => {}
  readonly #tree = new Tree(byId('schema'))
  readonly #search = byId<HTMLInputElement>('search')
  #columns: readonly SchemaNode[] = []

  constructor() {
    this.#search.addEventListener('input', () => this.#draw())
    this.#search.addEventListener('keydown', ({ key }) => {
      if (key === 'ArrowDown' || key === 'Enter') this.#tree.focus()
    })
  }

  show(columns: readonly SchemaNode[]): void {
    this.#columns = columns
    this.#search.value = ''
    this.#draw()
  }

  #draw(): void {
    const leaves = leafNodesOf(this.#columns)
    const largest = leaves.reduce((most, { bytes = 0 }) => Math.max(most, bytes), 1)
    const total = this.#columns.reduce((sum, { bytes = 0 }) => sum + bytes, 0) || 1
    const wanted = plain(this.#search.value.trim())
    // A path may be spelled as filters do, as the tree shows it, or as the file stores it.
    const isNamed = ({ name, label, leaf }: SchemaNode, above: string): boolean =>
      [label, above + name, leaf?.path ?? ''].some(path => plain(path).includes(wanted))
    const matches = (node: SchemaNode, above: string): boolean =>
      isNamed(node, above) || node.children.some(child => matches(child, `${above}${node.name}.`))

    /** `column` is undefined for the top level, where each node is a column. */
    const branchOf = (nodes: readonly SchemaNode[], above: string, column?: number): Branch => {
      const found = [...nodes.keys()].filter(i => matches(nodes[i], above))
      const distinctStarts = distinctFrom(nodes.map(({ name }) => name))
      const itemOf = (i: number): TreeItem => {
        const { name, type, bytes, leaf, children } = nodes[i]
        const size = bytes !== undefined && h('span.size', {}, formatBytes(bytes))
        const label = h('div.label', {}, nameElement(name, distinctStarts[i]), h('span.type', {}, type), size)
        const share = (100 * (bytes ?? 0)) / largest
        const bar = size && children.length === 0 && h('div.bar', {}, styled(h('div'), { width: `${share}%` }))
        const facts = [size && `${((100 * (bytes ?? 0)) / total).toFixed(1)}% of the data`, leaf?.storage]
        return {
          content: [h('div.field', {}, label, bar)],
          title: [leaf?.path ?? nodes[i].label, ...facts].filter(Boolean).join('\n'),
          children: branchOf(children, `${above}${name}.`, column ?? i),
          isOpen: leaves.length <= OPEN_LEAVES || !isNamed(nodes[i], above),
          activate: () => this.onSelect(column ?? i, nodes[i]),
        }
      }
      return { count: found.length, load: start => found.slice(start, start + ITEMS_AT_A_TIME).map(itemOf) }
    }
    const root = branchOf(this.#columns, '')
    byId('no-columns').hidden = root.count > 0
    void this.#tree.show(root)
  }
}

/** A path as it is searched: in lower case, and without quotes. */
function plain(path: string): string {
  return path.toLowerCase().replaceAll('"', '')
}
