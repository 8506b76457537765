import type { CellAddress, Failure, InspectorEntry } from '../protocol.ts'
import { LatestTask, type WorkerClient } from './client.ts'
import { byId, h, spansOf } from './dom.ts'
import { type Branch, Tree, type TreeItem } from './tree.ts'

/** A value with at most this many children opens them too. */
const AUTO_OPEN_CHILDREN = 12

/** One cell's whole value, as a tree. */
export class Inspector {
  readonly #panel = byId('inspector')
  readonly #tree = new Tree(byId('value'))
  readonly #latest = new LatestTask()

  get isOpen(): boolean {
    return !this.#panel.hidden
  }

  async show(client: WorkerClient, address: CellAddress, takesFocus: boolean): Promise<void> {
    const signal = this.#latest.next()
    const inspect = (path: readonly number[], start: number) =>
      client.call('inspect', { ...address, path, start }, signal)
    const itemOf = (
      { label, tokens, children }: InspectorEntry,
      path: readonly number[],
      isOpen: boolean,
    ): TreeItem => ({
      content: [...(label ? [h('span.key', {}, label)] : []), h('span.value', {}, ...spansOf(tokens))],
      children: branchOf(path, children),
      isOpen: isOpen && children <= AUTO_OPEN_CHILDREN,
    })
    const branchOf = (path: readonly number[], count: number): Branch => ({
      count,
      async load(start) {
        const { entries } = await inspect(path, start)
        return entries.map((entry, i) =>
          itemOf(entry, [...path, start + i], path.length === 0 && count <= AUTO_OPEN_CHILDREN),
        )
      },
    })
    this.#panel.hidden = false
    const root = await inspect([], 0).then(
      ({ value }): Branch =>
        value.children > 0
          ? branchOf([], value.children)
          : { count: 1, load: () => [itemOf({ label: '', ...value }, [], false)] },
      (failure: Failure): Branch => ({ count: 1, load: () => Promise.reject(failure) }),
    )
    await this.#tree.show(root)
    if (takesFocus) this.#tree.focus()
  }

  setTitle(column: string, row: string): void {
    byId('inspector-column').textContent = column
    byId('inspector-row').textContent = row
  }

  close(): void {
    this.#latest.cancel()
    this.#panel.hidden = true
  }
}
