// Installs and builds whatever is missing or stale, so that every npm script works alone in a fresh clone.
//   --force        builds even if dist/ is up to date
//   --types        also builds the type declarations, which take longer than the code
//   --integration  does that, and installs the bundlers and runtimes of the integration tests
import { execSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

const asked = flag => process.argv.includes(flag)
const modified = path => (existsSync(path) ? statSync(path).mtimeMs : 0)
const newestIn = folder =>
  Math.max(modified(folder), ...readdirSync(folder, { recursive: true }).map(name => modified(join(folder, name))))

function installIfMissing(folder) {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const names = Object.keys({ ...dependencies, ...devDependencies })
  if (names.every(name => existsSync(join(folder, 'node_modules', name)))) return
  // npm hands its own flags down to scripts, and those of `npm pack --dry-run` or `npm install -g` must not apply here.
  const flags = '--include=dev --ignore-scripts --no-audit --no-fund --no-dry-run --no-global'
  execSync(`npm ci ${flags}`, { cwd: folder, stdio: ['ignore', 2, 2] })
}

installIfMissing('.')
if (asked('--integration')) installIfMissing('test/integration/tools')

/** Runs `script` unless `output`, which it writes last, is newer than the sources. */
async function buildIfStale(script, output) {
  if (modified(output) >= Math.max(newestIn('src'), newestIn('scripts')) && !asked('--force')) return
  await import(script)
}

await buildIfStale('./build.mjs', 'dist/viewer/NOTICE')
if (asked('--types') || asked('--integration')) await buildIfStale('./build-types.mjs', 'dist/cjs/types')
