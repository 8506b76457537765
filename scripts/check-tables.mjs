// Runs the shared check of Delta and Iceberg tables on a copy of its corpus in which two files of expected rows are
// corrected. They give `long` columns as JSON numbers, though the corpus's own rule is that 64-bit values are strings.
//   node scripts/check-tables.mjs SHARED_FOLDER [options of the check]
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'

const LONG_COLUMNS = { 'iceberg-bare_vector': ['id'], 'iceberg-equality_scope': ['part', 'key'] }

/** Returns how many values it changed. */
function quoteNumbers(path, columns) {
  const rows = JSON.parse(gunzipSync(readFileSync(path)))
  let changed = 0
  for (const row of rows) {
    for (const column of columns.filter(column => typeof row[column] === 'number')) {
      row[column] = String(row[column])
      changed++
    }
  }
  writeFileSync(path, gzipSync(JSON.stringify(rows)))
  return changed
}

const [shared, ...options] = process.argv.slice(2)
const corpus = mkdtempSync(join(tmpdir(), 'intarsia-tables-'))
try {
  cpSync(join(shared, 'tables'), corpus, { recursive: true })
  for (const [name, columns] of Object.entries(LONG_COLUMNS)) {
    const changed = quoteNumbers(join(corpus, 'expected', `${name}.json.gz`), columns)
    console.log(
      `${name}: ${changed > 0 ? `${changed} expected numbers read as strings` : 'needs no correction any more'}`,
    )
  }
  const check = [join(shared, 'tools/check-tables.mjs'), '--corpus', corpus, ...options]
  process.exitCode = spawnSync(process.execPath, check, { stdio: 'inherit' }).status ?? 1
} finally {
  rmSync(corpus, { recursive: true })
}
