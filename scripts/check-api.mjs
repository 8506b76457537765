// Checks the built public types: api/ holds their current report, and each of their members has a comment that an editor
// shows. With --update it rewrites api/ instead.
import { spawnSync } from 'node:child_process'
import { cpSync, rmSync } from 'node:fs'
import { PUBLIC_ENTRIES } from './entry-points.mjs'
import { uncommentedMembers } from './uncommented-members.mjs'

const [COMMITTED, BUILT] = ['api', '.types/reports']

if (process.argv.includes('--update')) {
  rmSync(COMMITTED, { recursive: true, force: true })
  cpSync(BUILT, COMMITTED, { recursive: true })
} else {
  const uncommented = uncommentedMembers(Object.keys(PUBLIC_ENTRIES).map(name => `dist/types/${name}.d.ts`))
  for (const member of uncommented) console.error(`${member} has no comment`)
  const changed =
    spawnSync('git', ['--no-pager', 'diff', '--no-index', COMMITTED, BUILT], { stdio: 'inherit' }).status !== 0
  if (changed)
    console.error('The public types have changed. If that is meant, run `npm run update:api` and commit api/.')
  process.exitCode = changed || uncommented.length > 0 ? 1 : 0
}
