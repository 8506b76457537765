// Checks that imports in src/ point down the layers, form no cycle, and reach `node:` only from Node-only files.
import { readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { posix } from 'node:path'

/** Lowest first. `index.ts` is the package's entry point. */
const LAYERS = `common kernels vectors compute format schema codecs variant geo crypto filter io reader scan query
  dataset tables cache handles arrow workers splits shuffle worker.node.ts worker.web.ts open.ts index.ts bullmq viewer cli`.split(
  /\s+/,
)
const NODE_ONLY = /\.node\.ts$|^(cli|bullmq)\//
const NOT_CHECKED = /^kernels\/assembly\/|^(kernels|workers)\/generated\//
/** Statements that start a line, and import() of a literal. */
const IMPORT = /^(?:import|export)(?: type)?\s(?:[\w\s{},*$]*\sfrom\s)?'([^']+)'|\bimport\(\s*'([^']+)'\s*\)/gm

const root = process.argv[2] ?? 'src'
const files = readdirSync(root, { recursive: true })
  .map(file => file.replaceAll('\\', '/'))
  .filter(file => file.endsWith('.ts') && !NOT_CHECKED.test(file))
const layerOf = file => LAYERS.indexOf(file.split('/')[0])
const problems = []

function targetsOf(file, specifier) {
  if (specifier.startsWith('.')) return [posix.join(posix.dirname(file), specifier)]
  const [, shared] = /^#platform\/(.*)/.exec(specifier) ?? []
  return shared ? [`${shared}.node.ts`, `${shared}.web.ts`] : []
}

/** What each file imports. Types count too: a circle of them makes its files impossible to read one at a time. */
const needs = new Map(files.map(file => [file, []]))
for (const file of files) {
  if (layerOf(file) < 0) problems.push(`${file} is in no layer`)
  for (const [, eager, lazy] of readFileSync(`${root}/${file}`, 'utf8').matchAll(IMPORT)) {
    const specifier = eager ?? lazy
    const targets = targetsOf(file, specifier)
    const isNodeOnly = isBuiltin(specifier) || (targets.length === 1 && NODE_ONLY.test(targets[0]))
    if (isNodeOnly && !NODE_ONLY.test(file)) problems.push(`${file} imports ${specifier}, which only Node can load`)
    for (const target of targets.filter(target => !NOT_CHECKED.test(target))) {
      if (!needs.has(target)) problems.push(`${file} imports ${target}, which does not exist`)
      else if (layerOf(target) > layerOf(file)) problems.push(`${file} imports ${target}, from a higher layer`)
      else needs.get(file).push(target)
    }
  }
}

const finished = new Set()
function findCycles(file, trail) {
  if (trail.includes(file)) problems.push(`Cycle: ${[...trail.slice(trail.indexOf(file)), file].join(' -> ')}`)
  if (trail.includes(file) || finished.has(file)) return
  for (const target of needs.get(file)) findCycles(target, [...trail, file])
  finished.add(file)
}
for (const file of files) findCycles(file, [])

for (const problem of problems) console.error(problem)
console.log(`${files.length} files checked, ${problems.length} problems`)
process.exitCode = problems.length > 0 ? 1 : 0
