import { clamp } from './dom.ts'

/** Browsers cut an element off at 17 to 33 million pixels, and lose precision well before that. */
const MAX_PIXELS = 4_000_000
const LINE_PIXELS = 28

/**
 * Scrolls through content of any height. Where that is more than an element can have, the scroll bar stands for it in
 * proportion, while the wheel and `moveTo` still move it pixel by pixel.
 */
export class VirtualScroll {
  /** How far the content is scrolled. */
  offset = 0
  #height = 0
  /** Where `moveTo` left the scroll bar. A scroll event that finds it there is no move of the user's. */
  #ownScrollTop = 0
  readonly #scroller: HTMLElement
  readonly #spacer: HTMLElement
  readonly #onMove: () => void

  constructor(scroller: HTMLElement, spacer: HTMLElement, onMove: () => void) {
    this.#scroller = scroller
    this.#spacer = spacer
    this.#onMove = onMove
    scroller.addEventListener('scroll', () => {
      if (scroller.scrollTop !== this.#ownScrollTop) {
        this.#ownScrollTop = scroller.scrollTop
        const isAtEnd = scroller.scrollTop > this.#rangeOf(spacer.offsetHeight) - 1
        this.offset = isAtEnd ? this.#rangeOf(this.#height) : Math.max(0, Math.round(scroller.scrollTop * this.#scale))
      }
      onMove()
    })
    scroller.addEventListener('wheel', event => this.#onWheel(event), { passive: false })
  }

  resize(height: number): void {
    this.#height = height
    this.#spacer.style.height = `${Math.min(height, MAX_PIXELS)}px`
    this.moveTo(this.offset)
  }

  moveTo(offset: number): void {
    this.offset = clamp(Math.round(offset), 0, this.#rangeOf(this.#height))
    this.#scroller.scrollTop = this.offset / this.#scale
    this.#ownScrollTop = this.#scroller.scrollTop
    this.#onMove()
  }

  get #scale(): number {
    return this.#height > MAX_PIXELS ? this.#rangeOf(this.#height) / this.#rangeOf(MAX_PIXELS) : 1
  }

  #rangeOf(height: number): number {
    return Math.max(0, height - this.#scroller.clientHeight)
  }

  #onWheel(event: WheelEvent): void {
    if (this.#scale === 1 || event.ctrlKey || event.shiftKey) return
    event.preventDefault()
    const unit = [1, LINE_PIXELS, this.#scroller.clientHeight][event.deltaMode]
    this.#scroller.scrollLeft += event.deltaX * unit
    this.moveTo(this.offset + event.deltaY * unit)
  }
}
