import { formatBytes } from '../../common/quantities.ts'
import type { SchemaNode } from '../protocol.ts'
import { byId, h, styled } from './dom.ts'
import { type Branch, Tree, type TreeItem } from './tree.ts'

const ITEMS_AT_A_TIME = 200
/** A schema with more leaves than this starts folded. */
const OPEN_LEAVES = 100

export function leafNodesOf(nodes: readonly SchemaNode[]): SchemaNode[] {
  return nodes.flatMap(node => (node.leaf ? [node] : leafNodesOf(node.children)))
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
    const largest = leaves.reduce((most, { bytes }) => Math.max(most, bytes), 1)
    const total = leaves.reduce((sum, { bytes }) => sum + bytes, 0) || 1
    const wanted = this.#search.value.trim().toLowerCase()
    const isNamed = (node: SchemaNode): boolean => node.name.toLowerCase().includes(wanted)
    const matches = (node: SchemaNode): boolean => isNamed(node) || node.children.some(matches)

    const itemOf = (node: SchemaNode, column: number, showsAll: boolean): TreeItem => {
      const { name, type, bytes, leaf, children } = node
      const label = h('div.label', {}, h('span.name', {}, name), h('span.type', {}, type))
      label.append(h('span.size', {}, formatBytes(bytes)))
      const bar = h('div.bar', {}, styled(h('div'), { width: `${(100 * bytes) / largest}%` }))
      const shown = showsAll ? children : children.filter(matches)
      return {
        content: [h('div.field', {}, label, leaf && bar)],
        title: [leaf?.path ?? name, `${((100 * bytes) / total).toFixed(1)}% of the data`, leaf?.storage ?? ''].join(
          '\n',
        ),
        children: branchOf(shown, child => itemOf(child, column, showsAll || isNamed(child))),
        isOpen: leaves.length <= OPEN_LEAVES || !showsAll,
        activate: () => this.onSelect(column, node),
      }
    }
    const found = [...this.#columns.entries()].filter(([, node]) => matches(node))
    byId('no-columns').hidden = found.length > 0
    void this.#tree.show(branchOf(found, ([column, node]) => itemOf(node, column, isNamed(node))))
  }
}

function branchOf<Child>(children: readonly Child[], itemOf: (child: Child) => TreeItem): Branch {
  return { count: children.length, load: start => children.slice(start, start + ITEMS_AT_A_TIME).map(itemOf) }
}
