import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { folderWith } from '../io/support/helpers.ts'

test('the import check reports each kind of fault, and nothing else', () => {
  const folder = folderWith({
    'common/up.ts': "import type {\n  A,\n} from '../io/a.ts'",
    'io/a.ts': "export * from './b.ts'\nimport { c } from '#platform/io/c'",
    'io/b.ts': "const load = () => import('./a.ts')\nimport './c.node.ts'",
    'io/c.node.ts': "import 'node:fs'\nimport type { D } from './d.ts'",
    'io/d.ts': "import type { C } from './e.ts'",
    'io/e.ts': "export type { D } from './d.ts'",
    'io/c.web.ts': "import fs from 'fs'",
    'stray/d.ts': '',
  })
  const { status, stderr } = spawnSync(process.execPath, ['scripts/check-imports.mjs', folder], { encoding: 'utf8' })
  expect(status).toBe(1)
  expect(stderr.trim().split('\n').sort()).toEqual([
    'Cycle: io/a.ts -> io/b.ts -> io/a.ts',
    'Cycle: io/d.ts -> io/e.ts -> io/d.ts',
    'common/up.ts imports io/a.ts, from a higher layer',
    'io/b.ts imports ./c.node.ts, which only Node can load',
    'io/c.web.ts imports fs, which only Node can load',
    'stray/d.ts is in no layer',
  ])
})
