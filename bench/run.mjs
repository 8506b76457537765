// Runs the suites in bench/suites/, prints their tables and saves them. docs/benchmarks.md describes the method.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describeMachine } from './harness/machine.mjs'
import { parseOptions, publicCommand, USAGE } from './harness/options.mjs'
import { publish } from './harness/publish.mjs'
import { renderResult } from './harness/render.mjs'

const SUITES = new URL('suites/', import.meta.url)
const available = readdirSync(SUITES)
  .filter(name => name.endsWith('.mjs'))
  .map(name => name.slice(0, -'.mjs'.length))

function readCommandLine() {
  try {
    return parseOptions(process.argv.slice(2), available)
  } catch (error) {
    console.error(`${error.message}\nRun with --help for the options.`)
    process.exit(2)
  }
}

async function measure(name, options) {
  const suite = await import(new URL(`${name}.mjs`, SUITES))
  const started = Date.now()
  const tables = await suite.run(options)
  return {
    suite: name,
    title: suite.title,
    command: publicCommand(name, options),
    machine: describeMachine(),
    seconds: Math.round((Date.now() - started) / 1000),
    tables: tables.filter(table => table.rows.length > 0),
  }
}

const options = readCommandLine()
if (options.help) {
  console.log(`${USAGE}\nSuites: ${available.join(', ')}`)
  process.exit(0)
}
// Exiting, unlike dying of the signal, runs the handlers that stop readers and remove scratch files.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130))

mkdirSync(options.out, { recursive: true })
for (const name of options.suites) {
  const saved = join(options.out, `${name}.json`)
  try {
    const result = options.saved ? JSON.parse(readFileSync(saved, 'utf8')) : await measure(name, options)
    if (!options.saved) writeFileSync(saved, `${JSON.stringify(result, null, 1)}\n`)
    console.log(`\n## ${result.title} (${result.seconds} s)\n\n${renderResult(result)}\n`)
    if (options.publish) publish(result, new URL('../', import.meta.url))
  } catch (error) {
    console.error(`\nThe ${name} suite failed: ${error.stack}`)
    process.exitCode = 1
  }
}
