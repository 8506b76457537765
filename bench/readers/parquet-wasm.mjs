import { readFileSync } from 'node:fs'
import { tableFromIPC } from 'apache-arrow'
import { readParquet } from 'parquet-wasm'
import { digestArrowTables } from './arrow.mjs'

export function toArrow({ file, files = [file] }) {
  const read = path => tableFromIPC(readParquet(readFileSync(path), { batchSize: 65_536 }).intoIPCStream())
  return { run: () => files.map(read), digest: digestArrowTables }
}
