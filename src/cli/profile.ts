// Computes the figures of `stats` for each leaf. A chain is the leaves that lie within the same lists and maps.
// `scan.aggregate()` takes one chain at a time, and no map's keys as values, so this gives each batch to an aggregator
// for each chain.
import { type DataType, describeType, type Field } from '../common/data-type.ts'
import { ParquetError } from '../common/errors.ts'
import { type FieldPath, KEY, pathKey, stepsOf } from '../common/field-path.ts'
import type { Dataset } from '../dataset/dataset.ts'
import { Aggregator } from '../query/aggregate/aggregator.ts'
import type { Value } from '../query/aggregate/bind.ts'
import type { Input } from '../query/aggregate/terms.ts'
import { internalsOf, type ScanInternals } from '../query/scan.ts'
import type { ScanOptions } from '../scan/options.ts'
import { formatPath } from '../schema/format-path.ts'
import { jsonWriters } from './formats/json.ts'
import { OutputBuffer } from './formats/output-buffer.ts'

/** The most chains that one scan profiles. Each has a WebAssembly memory, and a process can have only so many. */
const CHAINS_PER_PASS = 32

type JsonScalar = string | number | boolean

/** The figures of one leaf. One is absent if it does not apply to the type, or if the leaf has no values. */
export interface LeafProfile {
  readonly name: string
  readonly type: string
  /** Values that are not null. Under a list or a map, this and `nulls` count its items. */
  readonly count: number
  readonly nulls: number
  readonly distinct?: number
  readonly min?: JsonScalar
  readonly max?: JsonScalar
  readonly mean?: number | string
}

export interface Profile {
  readonly numRows: number
  readonly columns: readonly LeafProfile[]
  /** The leaves whose distinct values did not fit in memory. */
  readonly tooManyDistinct: readonly string[]
}

export interface ProfileOptions {
  readonly scan: ScanOptions
  readonly countsDistinct: boolean
  readonly lenient: boolean
}

interface Leaf extends Input {
  readonly name: string
  /** The path that a scan selects it by. A map's key cannot be selected without its values. */
  readonly column: readonly string[]
}

export async function profile(dataset: Dataset, options: ProfileOptions): Promise<Profile> {
  const whole = dataset.scan(options.scan)
  const { queryBytes } = (internalsOf(whole) as ScanInternals).provider.limits
  const leaves = profiledLeaves(whole.schema)
  const profiles = new Map<Leaf, LeafProfile>()
  const tooManyDistinct: string[] = []
  let numRows = 0

  const read = async (some: readonly Leaf[], countsDistinct: boolean): Promise<void> => {
    const chains = chainsOf(some)
    const maxBytes = Math.floor(queryBytes / chains.length)
    const profilers = chains.map(chain => new ChainProfiler(chain, countsDistinct, maxBytes))
    numRows = 0
    const columns = some.map(({ column }) => column)
    for await (const batch of dataset.scan({ ...options.scan, columns, dictionaries: 'keep' })) {
      numRows += batch.numRows
      for (const { aggregator } of profilers) aggregator.add(batch)
    }
    for (const profiler of profilers) for (const entry of profiler.finish(options.lenient)) profiles.set(...entry)
  }

  /**
   * Profiles the leaves in one scan. If their distinct values do not fit in memory together, it reads each half again.
   */
  const readWithinLimit = async (some: readonly Leaf[]): Promise<void> => {
    try {
      await read(some, options.countsDistinct)
    } catch (error) {
      if (!(error instanceof ParquetError && error.code === 'LIMIT' && /distinct values/.test(error.reason)))
        throw error
      if (some.length > 1) {
        await readWithinLimit(some.slice(0, some.length >> 1))
        await readWithinLimit(some.slice(some.length >> 1))
      } else {
        await read(some, false)
        tooManyDistinct.push(some[0].name)
      }
    }
  }

  const chains = chainsOf(leaves)
  for (let at = 0; at < chains.length; at += CHAINS_PER_PASS) {
    await readWithinLimit(chains.slice(at, at + CHAINS_PER_PASS).flat())
  }
  if (leaves.length === 0) numRows = await whole.count()
  return { numRows, columns: leaves.map(leaf => profiles.get(leaf) as LeafProfile), tooManyDistinct }
}

function profiledLeaves(schema: readonly Field[]): Leaf[] {
  const visit = (type: DataType, path: FieldPath, lists: FieldPath[], column: string[], isInKey: boolean): Leaf[] => {
    const steps = stepsOf(type)
    if (steps.length === 0) return [{ name: formatPath(schema, path), path, type, lists, column }]
    return steps.flatMap(([step, child]) =>
      type.kind === 'struct'
        ? visit(child.type, [...path, step], lists, isInKey ? column : [...column, step], isInKey)
        : visit(child.type, [...path, step], [...lists, path], column, isInKey || step === KEY),
    )
  }
  return schema.flatMap(({ name, type }) => visit(type, [name], [], [name], false))
}

/** The leaves, grouped by the innermost list or map that they lie in. */
function chainsOf(leaves: readonly Leaf[]): Leaf[][] {
  const chains = new Map<string, Leaf[]>()
  for (const leaf of leaves) {
    const key = pathKey(leaf.lists.at(-1) ?? [])
    const chain = chains.get(key) ?? []
    chain.push(leaf)
    chains.set(key, chain)
  }
  return [...chains.values()]
}

function valuesOf(input: Leaf, countsDistinct: boolean): Value[] {
  const { kind } = input.type
  const value = (op: Value['op'], type: DataType): Value => ({ text: `${op}(${input.name})`, op, input, type })
  const values = [value('count', { kind: 'int64' })]
  if (kind === 'variant' || kind === 'struct' || kind === 'null') return values
  if (countsDistinct) values.push(value('countDistinct', { kind: 'int64' }))
  if (kind === 'interval' || kind === 'geometry' || kind === 'geography') return values
  values.push(value('min', input.type), value('max', input.type))
  if (/int\d|float|decimal|boolean/.test(kind)) values.push(value('avg', { kind: 'float64' }))
  return values
}

/** Profiles leaves that lie in the same lists. */
class ChainProfiler {
  readonly aggregator: Aggregator
  readonly #values: readonly Value[]

  constructor(leaves: readonly Leaf[], countsDistinct: boolean, maxBytes: number) {
    const slots: Value = { text: 'count(*)', op: 'count', type: { kind: 'int64' } }
    const values = [slots, ...leaves.flatMap(leaf => valuesOf(leaf, countsDistinct))]
    const schema = values.map(({ text, type }) => ({ name: text, type, nullable: true }))
    const aggregation = { keys: [], values, lists: leaves[0].lists, schema, leaves: leaves.map(({ path }) => path) }
    this.#values = values
    this.aggregator = new Aggregator(aggregation, maxBytes)
  }

  finish(lenient: boolean): [Leaf, LeafProfile][] {
    const { aggregator } = this
    const jsonWriter = jsonWriters({ lenient })
    const out = new OutputBuffer()
    const results = new Map<Input | undefined, Partial<Record<Value['op'], JsonScalar>>>()
    for (const [i, { op, input }] of this.#values.entries()) {
      jsonWriter(aggregator.column(i, aggregator.groups()), [(input as Leaf | undefined)?.name ?? ''])(out, 0)
      results.set(input, { ...results.get(input), [op]: JSON.parse(out.drain().toString()) ?? undefined })
    }
    aggregator.release()
    const slots = Number(results.get(undefined)?.count)
    results.delete(undefined)
    return Array.from(results, ([input, { count, countDistinct, min, max, avg }]) => {
      const leaf = input as Leaf
      return [
        leaf,
        {
          name: leaf.name,
          type: describeType(leaf.type),
          count: Number(count),
          nulls: slots - Number(count),
          distinct: countDistinct === undefined ? undefined : Number(countDistinct),
          min,
          max,
          mean: avg as number | string | undefined,
        },
      ]
    })
  }
}
