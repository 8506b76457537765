// Which of a run's workers gets the next row group.
import type { Member } from '../scan/provider.ts'

/** A worker that waits for the network can have several row groups under way. */
export function tasksPerWorker(member: Member): number {
  return member.remote ? 4 : 1
}

export interface Applicant {
  readonly member: Member
  /** Its seat is taken until it calls `release`. */
  start(seat: number): void
}

export class Seats {
  readonly #tasks: number[]
  /** In file order. */
  readonly #waiting = new Set<Applicant>()

  constructor(count: number) {
    this.#tasks = new Array(count).fill(0)
  }

  /** Starts it once a worker is free. */
  apply(applicant: Applicant): void {
    this.#waiting.add(applicant)
    this.#admit()
  }

  /** For the row group whose batches are due. It must not wait: the others may be waiting for it to be consumed. */
  startNow(applicant: Applicant): void {
    const seat = this.#tasks.indexOf(Math.min(...this.#tasks))
    this.#waiting.delete(applicant)
    this.#tasks[seat]++
    applicant.start(seat)
  }

  withdraw(applicant: Applicant): void {
    this.#waiting.delete(applicant)
  }

  release(seat: number): void {
    this.#tasks[seat]--
    this.#admit()
  }

  #admit(): void {
    for (const applicant of this.#waiting) {
      if (Math.min(...this.#tasks) >= tasksPerWorker(applicant.member)) return
      this.startNow(applicant)
    }
  }
}
