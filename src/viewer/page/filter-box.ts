import type { Failure } from '../protocol.ts'
import { byId, h } from './dom.ts'

/** The filter's input. An error is marked on a transparent copy of the text that lies over it. */
export class FilterBox {
  onSubmit: (where: string) => void = () => {}
  readonly input = byId<HTMLInputElement>('filter')
  readonly #mirror = byId('filter-mirror')
  readonly #message = byId('filter-error')
  /** The filter that the table shows. */
  #applied = ''

  constructor() {
    const { input } = this
    byId('filter-form').addEventListener('submit', event => {
      event.preventDefault()
      this.#submit()
    })
    byId('filter-clear').addEventListener('click', () => this.clear())
    input.addEventListener('input', () => {
      this.#clearError()
      if (input.value === '' && this.#applied) this.#submit()
    })
    input.addEventListener('scroll', () => this.#align())
    input.addEventListener('keydown', event => {
      if (event.key !== 'Escape' || input.value === '') return
      event.stopPropagation()
      this.clear()
    })
  }

  reset(example: string | undefined): void {
    this.#applied = ''
    this.input.placeholder = example ? `Filter, such as  ${example}` : 'Filter'
  }

  setText(where: string): void {
    this.input.value = where
    this.#clearError()
  }

  setApplied(where: string): void {
    this.#applied = where
  }

  clear(): void {
    this.input.value = ''
    this.input.focus()
    this.#submit()
  }

  /** Shows why `where` failed, and marks the place unless the text has been edited since. */
  showError(where: string, { message, span }: Failure): void {
    this.#message.textContent = message
    this.input.setAttribute('aria-invalid', 'true')
    if (!span || where !== this.input.value) return
    const [start, end] = span
    this.#mirror.replaceChildren(where.slice(0, start), h('mark', {}, where.slice(start, end) || ' '), where.slice(end))
    this.input.setSelectionRange(end, end)
    const mark = this.#mirror.firstElementChild as HTMLElement
    this.input.scrollLeft = Math.max(0, mark.offsetLeft - this.input.clientWidth / 2)
    this.#align()
  }

  #submit(): void {
    this.#clearError()
    this.onSubmit(this.input.value.trim() && this.input.value)
  }

  #align(): void {
    this.#mirror.scrollLeft = this.input.scrollLeft
  }

  #clearError(): void {
    this.input.removeAttribute('aria-invalid')
    this.#mirror.replaceChildren()
    this.#message.replaceChildren()
  }
}
