// One field of a struct, vectorized against record at a time.
import { generatedFile } from '../files/files.mjs'
import { race } from '../harness/race.mjs'
import { atLeast, least, targets, times } from '../harness/tables.mjs'
import * as readers from '../readers/entrants.mjs'

export const title = 'Scanning one field of a struct'

const FIELDS = ['int8', 'int16', 'int32', 'int64', 'float', 'double']

export async function run(options) {
  const rows = []
  for (const field of FIELDS.filter(options.selects)) {
    const file = await generatedFile('fields.snappy', { table: 'fields' }, options)
    const args = { file, scan: { columns: [`s.${field}`] } }
    const result = await race(field, [readers.intarsia(args), readers.rowEngine(args)], {
      ...options,
      seconds: options.seconds / 2,
    })
    const [own, baseline] = ['intarsia', 'row-engine'].map(name => (result(name).ms * 1e6) / result(name).details.rows)
    rows.push([field, own, baseline, times(baseline / own)])
  }
  return [
    targets([atLeast('Against the row engine: worst field', times(least(rows.map(row => row[3].value))), 15)]),
    {
      title: 'One field of a struct, in nanoseconds per row',
      sideways: true,
      note: 'Snappy; random values over most of the range of each type; the struct and the field are each null in 5% of rows.',
      columns: ['Field', 'Vectorized', 'Row engine', 'Speed-up'],
      rows,
    },
  ]
}
