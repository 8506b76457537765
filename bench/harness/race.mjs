import { startNode } from './processes.mjs'

const NOT_RUN = {
  ms: Number.NaN,
  firstMs: Number.NaN,
  importMs: Number.NaN,
  runs: 0,
  residentBytes: Number.NaN,
  extraBytes: Number.NaN,
  details: {},
}

/**
 * Times entrants against each other, each in a process of its own and one at a time.
 *
 * An entrant is { name, module: URL, task, args }. The module's export named `task` is called once with `args` (JSON) and
 * returns { run(), before?(), digest?(output), inspect?(output), release?(output) }. Only `run` is timed.
 * With `args.inARow`, a turn is that many runs, with no collection between them.
 * The first word of the name is what --readers selects.
 * Optional members: entrants are compared within their `group`; `env` sets up the process, and `start` replaces it;
 * `once` gives it a single run, and `warmOnly` a single process;
 * one that is `optional` is left out, with a reason, if it fails or is outvoted.
 *
 * `options.starts` is the most processes that each entrant gets, for the sake of their first runs.
 * No second round starts, and no time is reported, unless the digests of the first round agree.
 *
 * Returns a function from a name to { ms, firstMs, importMs, runs, residentBytes, extraBytes, details }: the best time of
 * any run, of a process's first run and of loading the task; the peak memory of the first run (in all, and above the idle
 * process); and what `inspect` said of it. They are NaN for a name that did not run. Its `leftOut` has the reasons.
 */
export async function race(label, entrants, options) {
  const { starts = 1, leastRuns = 2, runs, seconds, readers, quiet } = options
  const lanes = entrants
    .filter(entrant => entrant && (readers?.includes(entrant.name.split(' ')[0]) ?? true))
    .map(entrant => new Lane(entrant, label))
  // However slow, a reader gets a second turn, since the first may be cold or unlucky.
  const getsTurn = (turn, replies) => turn < leastRuns || sum(replies.map(reply => reply.elapsed)) < seconds * 1000
  try {
    for (const lane of lanes) await lane.start({ inspect: true, digest: options.verify && (options.checkEvery ?? 1) })
    checkAgreement(lanes, label)
    for (let turn = 1; turn < starts; turn++) {
      for (const lane of lanes)
        if (lane.goesOn && !lane.entrant.warmOnly && getsTurn(turn, lane.firstRuns)) await lane.start({ turn })
    }
    for (let turn = 1; turn < runs; turn++) {
      for (const lane of lanes) {
        // With several starts, the first runs are a measure of their own, and use none of the later runs' time.
        const [done, replies] = starts > 1 ? [turn - 1, lane.laterRuns] : [turn, [...lane.firstRuns, ...lane.laterRuns]]
        if (lane.goesOn && getsTurn(done, replies)) await lane.run({ turn })
      }
    }
  } finally {
    await Promise.all(lanes.map(lane => lane.stop()))
  }
  const results = new Map(lanes.filter(lane => !lane.leftOut).map(lane => [lane.entrant.name, lane.summary(options)]))
  const leftOut = lanes.filter(lane => lane.leftOut).map(lane => lane.leftOut)
  const progress = Array.from(results, ([name, result]) => `${name} ${result.ms.toFixed(1)}`)
  if (lanes.length > 0 && !quiet) console.error([`${label}: ${progress.join(', ')} ms`, ...leftOut].join('\n  '))
  return Object.assign(name => results.get(name) ?? NOT_RUN, { leftOut })
}

/** Races on each of `cases` and stores its `result`. A failure is reported, and leaves that case without figures. */
export async function raceEach(cases, entrantsOf, options) {
  for (const each of cases) {
    const measure = async () => race(each.name, await entrantsOf(each), options)
    each.result = await measure().catch(error => {
      console.error(error.message)
      process.exitCode = 1
      return Object.assign(() => NOT_RUN, { leftOut: [`${each.name} failed.`] })
    })
  }
  return cases
}

const sum = values => values.reduce((total, value) => total + value, 0)

/** One entrant's process and its replies. */
class Lane {
  imports = []
  firstRuns = []
  laterRuns = []
  /** The reason, once the entrant is out of the race. */
  leftOut
  #label
  #process

  constructor(entrant, label) {
    this.entrant = entrant
    this.#label = label
  }

  get goesOn() {
    return !this.leftOut && !this.entrant.once
  }

  /** Replaces the process by a new one, and makes its first run straight after loading the task. */
  async start(request) {
    const { module, task, args = {}, start = startNode } = this.entrant
    await this.stop()
    this.#process = await start(this.entrant)
    await this.#ask({ do: 'prepare', module: String(module), task, args }, this.imports)
    await this.run(request, this.firstRuns)
  }

  async run(request, replies = this.laterRuns) {
    await this.#ask({ do: 'before' }, [])
    await this.#ask({ do: 'run', ...request }, replies)
  }

  async stop() {
    await this.#process?.stop()
  }

  summary({ cpu }) {
    const best = replies => Math.min(...replies.map(reply => (cpu ? reply.cpu : null) ?? reply.elapsed))
    const [{ idleBytes, residentBytes = Number.NaN, details = {} }] = this.firstRuns
    const all = [...this.firstRuns, ...this.laterRuns]
    return {
      ms: best(all),
      firstMs: best(this.firstRuns),
      importMs: best(this.imports),
      runs: all.length,
      residentBytes,
      extraBytes: residentBytes - idleBytes,
      details,
    }
  }

  async #ask(request, replies) {
    if (this.leftOut) return
    const reply = await this.#process.ask(request)
    const failure = `${this.entrant.name} failed on ${this.#label}`
    if (!reply.error) replies.push(reply)
    else if (this.entrant.optional) this.leftOut = `${failure}: ${reply.error.split('\n')[0].slice(0, 200)}.`
    else throw new Error(`${failure}: ${reply.error}`)
  }
}

/** The first entrant of a group is the reference. An optional one may differ from it only if some other agrees with it. */
function checkAgreement(lanes, label) {
  const digestOf = lane => lane.firstRuns[0]?.digest
  for (const name of new Set(lanes.map(lane => lane.entrant.group))) {
    const group = lanes.filter(lane => lane.entrant.group === name && digestOf(lane))
    const others = group.filter(lane => digestOf(lane) !== digestOf(group[0]))
    if (others.length === 0) continue
    if (others.length === group.length - 1 || others.some(lane => !lane.entrant.optional)) {
      const digests = group.map(lane => `${lane.entrant.name} ${digestOf(lane)}`)
      throw new Error(`The readers do not agree on the values of ${label}: ${digests.join(', ')}`)
    }
    for (const lane of others) lane.leftOut = `${lane.entrant.name} gave other values than the rest for ${label}.`
  }
}
