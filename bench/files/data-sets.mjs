// A data set is a file, or a folder of files that are read as one: { name, file, files }, where `file` is its own path.
import { readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { open } from 'intarsia'
import { FIELD_TABLES } from './field-tables.mjs'
import { footerOf, generatedFile, givenFile, workloadFile } from './files.mjs'

/** Names that start with a dot or an underscore are a writer's own, such as _SUCCESS and _temporary. */
const isData = path => /\.(parquet|parq|pq)$/i.test(path) && !/(^|[\\/])[._]/.test(path)

function dataSetAt(file) {
  const name = basename(file).replace(/\.parquet$/i, '')
  if (!statSync(file).isDirectory()) return { name, file, files: isData(basename(file)) ? [file] : [] }
  const paths = readdirSync(file, { recursive: true }).filter(isData).sort()
  return { name, file, files: paths.map(path => join(file, path)).filter(path => statSync(path).isFile()) }
}

/** One of the ten field data sets: from a --data folder if it is there, and otherwise generated. */
export async function fieldDataSet(name, options) {
  return dataSetAt(givenFile(name, options) ?? (await generatedFile(name, { table: name }, options)))
}

/** The selected ones of `names`, each a field data set or a file such as flat.snappy. */
export async function namedDataSets(names, options) {
  const sets = []
  for (const name of names.filter(options.selects)) {
    sets.push(
      name in FIELD_TABLES
        ? await fieldDataSet(name, options)
        : dataSetAt(await workloadFile(...name.split('.'), options)),
    )
  }
  return sets
}

/** The selected data sets of the first --data folder, or else of the ten. */
export async function dataSets(options) {
  const [given] = options.data
  const names = Object.keys(FIELD_TABLES)
  const sets = given ? dataSetsIn(given).filter(set => options.selects(set.name)) : await namedDataSets(names, options)
  if (sets.length === 0) throw new Error(`No Parquet file is selected${given ? ` in ${given}` : ''}`)
  return sets.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name))
}

function dataSetsIn(path) {
  const entries = statSync(path).isDirectory() ? readdirSync(path).filter(name => !/^[._]/.test(name)) : ['.']
  return entries.map(name => dataSetAt(join(path, name))).filter(set => set.files.length > 0)
}

/** The arguments with which every reader gives the same columns: those of the files, and none from the folders' names. */
export async function readerArguments({ file, files }) {
  const { schema } = await open(files[0])
  const hasPartitions = files[0].slice(file.length).includes('=')
  return { file, files, schema, scan: hasPartitions ? { columns: schema.map(field => [field.name]) } : undefined }
}

/** A sentence that names the programs that wrote the data sets. */
export async function writersNote(sets) {
  const footers = await Promise.all(sets.map(set => footerOf(set.files[0]).catch(() => ({}))))
  const writers = new Set(footers.map(footer => footer.created_by?.replace(/ version| \(build.*/g, '')).filter(Boolean))
  return `Written by ${[...writers].join(', ')}.`
}
