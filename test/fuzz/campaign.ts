import { readCanary } from './judge.ts'
import { Random } from './random.ts'
import type { Input, Target } from './target.ts'
import * as cacheFrames from './targets/cache-frames.ts'
import * as codecs from './targets/codecs.ts'
import * as filterText from './targets/filter-text.ts'
import * as parquet from './targets/parquet.ts'
import * as tables from './targets/tables.ts'
import * as variant from './targets/variant.ts'

/** Every export of these modules is a target. */
export const TARGETS: Record<string, Target> = {
  ...parquet,
  ...codecs,
  ...filterText,
  ...variant,
  ...cacheFrames,
  ...tables,
}

export interface Case extends Input {
  target: string
}

/** Input number `index` of a seed, from a target chosen by weight among `names`. */
export function caseAt(seed: number, index: number, names = Object.keys(TARGETS)): Case {
  const random = new Random(seed, index)
  const total = names.reduce((sum, name) => sum + TARGETS[name].weight, 0)
  let mark = (random.below(2 ** 30) / 2 ** 30) * total
  const target = names.find(name => {
    mark -= TARGETS[name].weight
    return mark < 0
  })
  return { target, ...TARGETS[target].generate(random) }
}

let refusals = 0

/** True if the input was read, and false if it was refused and a sound file was then read rightly. */
export async function runCase({ target, bytes, plan }: Case): Promise<boolean> {
  const wasRead = await TARGETS[target].run(bytes, plan)
  if (!wasRead) await readCanary(refusals++)
  return wasRead
}

export function caseToJson({ target, plan, bytes }: Case): string {
  return `${JSON.stringify({ target, plan, base64: Buffer.from(bytes).toString('base64') }, null, 2)}\n`
}

export function caseFromJson(text: string): Case {
  const { target, plan, base64 } = JSON.parse(text)
  return { target, plan, bytes: new Uint8Array(Buffer.from(base64, 'base64')) }
}
