// Runs the property tests for longer, from a fresh seed. Parts of file names, if given, choose among the tests.
import { spawnSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'

const { values, positionals } = parseArgs({
  options: {
    seed: { type: 'string', default: String(randomInt(2 ** 31)) },
    times: { type: 'string', default: '10' },
  },
  allowPositionals: true,
})
if (![values.seed, values.times].every(value => /^\d+$/.test(value))) {
  console.error('Usage: npm run test:properties -- [--seed N] [--times 10] [PART-OF-A-FILE-NAME]...')
  process.exit(2)
}

const files = readdirSync('test', { recursive: true })
  .map(path => `test/${path.replaceAll('\\', '/')}`)
  .filter(path => path.endsWith('.test.ts') && !path.startsWith('test/integration/'))
  .filter(path => /'fast-check'|arbitraries\.ts'|differential\/compare\.ts'/.test(readFileSync(path, 'utf8')))
  .filter(path => positionals.length === 0 || positionals.some(part => path.includes(part)))
if (files.length === 0) {
  console.error(`No file of property tests has ${positionals.join(' or ')} in its name`)
  process.exit(2)
}

console.log(`To repeat this run: npm run test:properties -- --seed ${values.seed} --times ${values.times}`)
const env = { ...process.env, PROPERTY_SEED: values.seed, PROPERTY_TIMES: values.times }
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--project', 'unit', ...files]
process.exitCode = spawnSync(process.execPath, vitest, { env, stdio: 'inherit' }).status ?? 1
