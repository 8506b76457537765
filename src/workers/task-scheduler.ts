// Which of a run's workers gets the next row group.
import type { Member } from '../scan/provider.ts'

/** How many tasks a worker runs at once: several for a remote file, since they wait for the network. */
export function tasksPerWorker(member: Member): number {
  return member.remote ? 4 : 1
}

export interface PendingTask {
  readonly member: Member
  /** Starts the task on a worker, where it counts as running until `release` is called. */
  start(worker: number): void
}

export class TaskScheduler {
  readonly #running: number[]
  /** The tasks that have not started, in file order. */
  readonly #waiting = new Set<PendingTask>()

  constructor(count: number) {
    this.#running = new Array(count).fill(0)
  }

  /** Queues a row group's task. Tasks start in file order as workers become free. */
  enqueue(task: PendingTask): void {
    this.#waiting.add(task)
    this.#startWaiting()
  }

  /** Starts the task whose batches are due, even if all workers are busy: their tasks may be waiting behind it. */
  startNow(task: PendingTask): void {
    const worker = this.#running.indexOf(Math.min(...this.#running))
    this.#waiting.delete(task)
    this.#running[worker]++
    task.start(worker)
  }

  withdraw(task: PendingTask): void {
    this.#waiting.delete(task)
  }

  release(worker: number): void {
    this.#running[worker]--
    this.#startWaiting()
  }

  #startWaiting(): void {
    for (const task of this.#waiting) {
      if (Math.min(...this.#running) >= tasksPerWorker(task.member)) return
      this.startNow(task)
    }
  }
}
