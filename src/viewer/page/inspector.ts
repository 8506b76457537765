import type { CellAddress, Failure, InspectorEntry } from '../protocol.ts'
import { type BackendClient, LatestTask } from './client.ts'
import { byId, h, spansOf } from './dom.ts'
import { type Branch, Tree, type TreeItem } from './tree.ts'

/** A value with at most this many children opens them too. */
const AUTO_OPEN_CHILDREN = 12

/** One cell's whole value, as a tree. */
export class Inspector {
  /** Asks for the value at `path` within the cell to be copied. */
  onCopy: (path: readonly number[]) => void = () => {}
  onFailure: (failure: Failure) => void = () => {}
  readonly #panel = byId('inspector')
  readonly #tree = new Tree(byId('value'))
  readonly #latest = new LatestTask()

  constructor() {
    byId('inspector-copy').addEventListener('click', () => this.onCopy([]))
    this.#panel.addEventListener('keydown', event => {
      // The browser itself copies text that is selected.
      if (event.key !== 'c' || !(event.ctrlKey || event.metaKey) || getSelection()?.isCollapsed === false) return
      event.preventDefault()
      this.onCopy(this.#tree.itemAt(event.target as Element)?.path ?? [])
    })
  }

  get isOpen(): boolean {
    return !this.#panel.hidden
  }

  async show(client: BackendClient, address: CellAddress, takesFocus: boolean): Promise<void> {
    const signal = this.#latest.next()
    const inspect = (path: readonly number[], start: number) =>
      client.call('inspect', { ...address, path, start }, signal).catch((failure: Failure) => {
        if (!failure.remedy) throw failure
        this.onFailure(failure)
        throw new Error('Not loaded')
      })
    const itemOf = (entry: InspectorEntry, path: readonly number[], isOpen: boolean): TreeItem => ({
      content: [
        ...(entry.label ? [h('span.key', {}, entry.label)] : []),
        h('span.value', {}, ...spansOf(entry.tokens)),
      ],
      path,
      children: branchOf(path, entry.children, entry.tokens[0][0] !== 'mark'),
      isOpen: isOpen && entry.children <= AUTO_OPEN_CHILDREN,
    })
    const branchOf = (path: readonly number[], count: number, isText: boolean): Branch => ({
      count,
      async load(start) {
        const { entries } = await inspect(path, start)
        const opens = path.length === 0 && count <= AUTO_OPEN_CHILDREN
        // The pieces of a long string are no values, so each stands for the whole string.
        return entries.map((entry, i) => itemOf(entry, isText ? path : [...path, start + i], opens))
      },
    })
    this.#panel.hidden = false
    const hadFocus = byId('value').contains(document.activeElement)
    this.#tree.showLoading()
    if (takesFocus || hadFocus) byId('value').focus()
    const root = await inspect([], 0).then(
      ({ value }): Branch =>
        value.children > 0
          ? branchOf([], value.children, value.tokens[0][0] !== 'mark')
          : { count: 1, load: () => [itemOf({ label: '', ...value }, [], false)] },
      (failure: Failure): Branch => ({ count: 1, load: () => Promise.reject(failure) }),
    )
    await this.#tree.show(root)
    if (document.activeElement === byId('value')) this.#tree.focus()
  }

  setTitle(column: string, row: string): void {
    byId('inspector-column').textContent = byId('inspector-column').title = column
    byId('inspector-row').textContent = row
  }

  close(): void {
    this.#latest.cancel()
    this.#panel.hidden = true
  }
}
