// Which of a run's workers gets the next row group, and when one that has been fetched ahead is decoded.
import type { ActiveFilter } from '../scan/plan.ts'
import type { Member } from '../scan/provider.ts'

/** How many row groups are queued beyond those being decoded, so that a worker that finishes early has work. */
const SPARE_ROW_GROUPS = 2

/** How many tasks a worker runs at once: several for a remote file, since they wait for the network. */
function tasksPerWorker(member: Member): number {
  return member.remote ? 4 : 1
}

export interface PendingTask {
  readonly member: Member
  readonly query: ActiveFilter
  /** Starts the task on a worker, where it counts as running until `release` is called. */
  start(worker: number, isPaused: boolean): void
  /** Lets a task that was started paused decode. */
  resume(): void
}

export class TaskScheduler {
  /** The run's latest filter. A task with an older one stays paused, since its batches would be thrown away. */
  query: ActiveFilter | undefined
  readonly #running: number[]
  /** The tasks that have not started, in file order. */
  readonly #waiting = new Set<PendingTask>()
  /** The tasks that were started paused and may decode before their turn, in file order, until they are withdrawn. */
  readonly #resumable = new Set<PendingTask>()

  constructor(count: number) {
    this.#running = new Array(count).fill(0)
  }

  /** How many row groups may be decoding, or have batches that wait for the consumer. */
  tasksAhead(member: Member): number {
    return this.#running.length * tasksPerWorker(member) + SPARE_ROW_GROUPS
  }

  /** Queues a row group's task. Tasks start in file order as workers become free. */
  enqueue(task: PendingTask): void {
    this.#waiting.add(task)
    this.#startWaiting()
  }

  /** Starts a task even if all workers are busy: one that only fetches, or the one whose batches are due. */
  startNow(task: PendingTask, isPaused = false): void {
    const worker = this.#running.indexOf(Math.min(...this.#running))
    this.#waiting.delete(task)
    this.#running[worker]++
    task.start(worker, isPaused)
  }

  /** Resumes a paused task once few enough are before it. */
  resumeInOrder(task: PendingTask): void {
    this.#resumable.add(task)
    this.#resumeFirst()
  }

  withdraw(task: PendingTask): void {
    this.#waiting.delete(task)
    if (this.#resumable.delete(task)) this.#resumeFirst()
  }

  release(worker: number): void {
    this.#running[worker]--
    this.#startWaiting()
  }

  #resumeFirst(): void {
    let position = 0
    for (const task of this.#resumable) {
      if (position++ >= this.tasksAhead(task.member)) return
      if (task.query === this.query) task.resume()
    }
  }

  #startWaiting(): void {
    for (const task of this.#waiting) {
      if (Math.min(...this.#running) >= tasksPerWorker(task.member)) return
      this.startNow(task)
    }
  }
}
