import { formatCount } from '../../common/quantities.ts'
import { h, setAttributes, setChildren } from './dom.ts'

export interface TreeItem {
  readonly content: readonly Node[]
  readonly title?: string
  /** Where the item's value lies within a cell. */
  readonly path?: readonly number[]
  readonly children?: Branch
  /** Whether the item starts open. */
  readonly isOpen?: boolean
  activate?(): void
}

export interface Branch {
  readonly count: number
  /** Loads the next run of children, from `start` on. */
  load(start: number): Promise<readonly TreeItem[]> | readonly TreeItem[]
}

const levelOf = (row: Element): number => Number(row.getAttribute('aria-level'))

/** An ARIA tree whose rows lie flat in one element, and whose branches are loaded when they open. */
export class Tree {
  readonly #items = new WeakMap<Element, TreeItem>()
  #current: HTMLElement | undefined
  readonly #element: HTMLElement

  constructor(element: HTMLElement) {
    this.#element = element
    element.addEventListener('keydown', event => this.#onKey(event))
    element.addEventListener('click', ({ target }) => {
      const row = (target as Element).closest<HTMLElement>('[role=treeitem]')
      if (!row || getSelection()?.isCollapsed === false) return
      this.#focus(row)
      this.#activate(row)
    })
  }

  async show(root: Branch): Promise<void> {
    const place = this.#element.querySelector<HTMLElement>(':scope > .loading:only-child') ?? h('div')
    setChildren(this.#element, [place])
    await this.#fill(place, root, 0, 1)
  }

  /** Replaces the items with a loading sign, which stays until the next `show` has loaded its items. */
  showLoading(): void {
    this.#element.replaceChildren(h('p.loading', {}, 'Loading…'))
  }

  itemAt(row: Element): TreeItem | undefined {
    return this.#items.get(row)
  }

  focus(): void {
    if (this.#current?.isConnected) this.#current.focus()
  }

  /** Replaces `place` with children, unless it has been removed by the time that they come. */
  async #fill(place: HTMLElement, branch: Branch, start: number, level: number): Promise<void> {
    let items: readonly TreeItem[]
    try {
      items = await branch.load(start)
    } catch (failure) {
      items = [{ content: [h('span.t-error', {}, (failure as Error).message)] }]
    }
    if (!place.isConnected) return
    const rows = items.map((item, i) => this.#row(item, level, start + i, branch.count))
    const end = start + items.length
    if (end < branch.count) {
      const content = [h('span.more', {}, `Show more (${formatCount(branch.count - end)} left)`)]
      const activate = (): void => void this.#fill(more, branch, end, level)
      const more: HTMLElement = this.#row({ content, activate }, level, end, branch.count)
      rows.push(more)
    }
    const hadFocus = document.activeElement === place
    place.replaceWith(...rows)
    if (rows.length > 0 && !this.#current?.isConnected) this.#focus(rows[0], hadFocus)
    await Promise.all(items.map((item, i) => item.isOpen && this.#open(rows[i])))
  }

  #row(item: TreeItem, level: number, index: number, count: number): HTMLElement {
    const row = h('div.item', { role: 'treeitem', tabindex: -1, title: item.title }, ...item.content)
    setAttributes(row, { 'aria-level': level, 'aria-posinset': index + 1, 'aria-setsize': count })
    if (item.children?.count) row.setAttribute('aria-expanded', 'false')
    row.style.setProperty('--depth', String(Math.min(level - 1, 12)))
    this.#items.set(row, item)
    return row
  }

  async #open(row: HTMLElement): Promise<void> {
    if (row.getAttribute('aria-expanded') !== 'false') return
    row.setAttribute('aria-expanded', 'true')
    const place = h('div', { 'aria-level': levelOf(row) + 1, hidden: '' })
    row.after(place)
    await this.#fill(place, this.#items.get(row)?.children as Branch, 0, levelOf(row) + 1)
  }

  #close(row: HTMLElement): void {
    row.setAttribute('aria-expanded', 'false')
    while (row.nextElementSibling && levelOf(row.nextElementSibling) > levelOf(row)) row.nextElementSibling.remove()
  }

  #activate(row: HTMLElement): void {
    if (row.getAttribute('aria-expanded') === 'true') this.#close(row)
    else void this.#open(row)
    this.#items.get(row)?.activate?.()
  }

  #focus(row: HTMLElement, takesFocus = true): void {
    this.#current?.setAttribute('tabindex', '-1')
    this.#current = row
    row.tabIndex = 0
    if (takesFocus) row.focus()
  }

  #onKey(event: KeyboardEvent): void {
    const rows = [...this.#element.querySelectorAll<HTMLElement>('[role=treeitem]')]
    const at = rows.indexOf(event.target as HTMLElement)
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return
    const row = rows[at]
    const expanded = row.getAttribute('aria-expanded')
    const go = (next: HTMLElement | undefined): void => next && this.#focus(next)
    const parent = (): HTMLElement | undefined => rows.findLast((other, i) => i < at && levelOf(other) < levelOf(row))
    const actions: Record<string, (() => unknown) | undefined> = {
      ArrowDown: () => go(rows[at + 1]),
      ArrowUp: () => go(rows[at - 1]),
      Home: () => go(rows[0]),
      End: () => go(rows.at(-1)),
      ArrowRight: () => (expanded === 'true' ? go(rows[at + 1]) : this.#open(row)),
      ArrowLeft: () => (expanded === 'true' ? this.#close(row) : go(parent())),
      Enter: () => this.#activate(row),
      ' ': () => this.#activate(row),
    }
    if (!actions[event.key]) return
    event.preventDefault()
    actions[event.key]?.()
  }
}
