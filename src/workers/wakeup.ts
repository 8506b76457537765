/** A condition variable for one waiter, which checks its condition in a loop around `wait`. */
export class Wakeup {
  #resolve: (() => void) | undefined

  wait(): Promise<void> {
    return new Promise(resolve => {
      this.#resolve = resolve
    })
  }

  notify(): void {
    this.#resolve?.()
  }
}
