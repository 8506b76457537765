import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'

export const USAGE = `Usage: npm run bench -- [SUITE... | all] [options]      (the default suite is field)

  --data DIR       read each Parquet file and each folder in DIR instead of the generated data sets; suites that
                   need a certain data set look for it by name, here and in any further --data
  --only TEXT      only the data sets or cases whose name contains TEXT; commas separate alternatives
  --readers LIST   only these readers, such as intarsia,pyarrow; with "none", the files are just generated
  --runs N         most runs of each reader (default 5, and a multiple of it where runs are short); the best counts
  --seconds N      after two runs, a reader gets no more once it has used this long (default 2)
  --scale X        size of the generated files (default 1)
  --cpu            count CPU time instead of elapsed time, for a busy machine
  --check-every N  compare the readers' first 1,000 rows and every Nth after them (default 17)
  --no-verify      do not compare the readers' values
  --python PATH    a Python that has pyarrow, polars or other peers (default python3); may be repeated
  --cache DIR      where generated files are kept (default bench/data)
  --out DIR        where results are saved as JSON (default bench/data/results)
  --saved          show the saved results instead of measuring
  --publish        write the results into docs/benchmarks.md and README.md, and draw the chart
`

const DEFAULT_CACHE = fileURLToPath(new URL('../data', import.meta.url))
const TEXTS = ['only', 'readers', 'runs', 'seconds', 'scale', 'check-every', 'cache', 'out']
const FLAGS = ['cpu', 'no-verify', 'saved', 'publish', 'help']
const PLACEHOLDERS = { data: 'DIR' }
/** A result names its peers and their versions, so the place of Python adds nothing. */
const NOT_PUBLISHED = ['python', 'cache', 'out', 'saved', 'publish']
/** A tool for finding what to improve, which `all` leaves out. */
const ON_REQUEST = ['profile']

/** The options that every suite is given. */
export function parseOptions(args, available) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: Object.fromEntries([
      ...['data', 'python'].map(name => [name, { type: 'string', multiple: true }]),
      ...TEXTS.map(name => [name, { type: 'string' }]),
      ...FLAGS.map(name => [name, { type: 'boolean' }]),
    ]),
  })
  const unknown = positionals.find(name => name !== 'all' && !available.includes(name))
  if (unknown) throw new Error(`There is no suite "${unknown}". The suites are ${available.join(', ')}.`)

  const positive = (name, fallback) => {
    const value = Number(values[name] ?? fallback)
    if (!(value > 0)) throw new Error(`--${name} needs a positive number, not "${values[name]}".`)
    return value
  }
  // npm runs scripts in the package's folder, and records where the user was.
  const locate = path => resolve(process.env.INIT_CWD ?? '.', path)
  const folder = name => values[name] && locate(values[name])
  const program = path => (/[\\/]/.test(path) ? locate(path) : path)
  const named = positionals.length > 0 ? positionals : ['field']

  return {
    suites: named.includes('all')
      ? [...new Set(['field', ...available])].filter(name => !ON_REQUEST.includes(name))
      : named,
    data: values.data?.map(locate) ?? [],
    selects: name => values.only?.split(',').some(text => name.includes(text)) ?? true,
    readers: values.readers?.split(','),
    runs: positive('runs', 5),
    seconds: positive('seconds', 2),
    scale: positive('scale', 1),
    cpu: Boolean(values.cpu),
    verify: !values['no-verify'],
    checkEvery: Math.ceil(positive('check-every', 17)),
    pythons: values.python?.map(program) ?? ['python3'],
    cache: folder('cache') ?? DEFAULT_CACHE,
    out: folder('out') ?? resolve(DEFAULT_CACHE, 'results'),
    saved: Boolean(values.saved),
    publish: Boolean(values.publish),
    help: Boolean(values.help),
    given: values,
  }
}

/** The command that repeats a run, without the paths of the machine it ran on. */
export function publicCommand(suite, { given }) {
  const words = Object.entries(given)
    .filter(([name]) => !NOT_PUBLISHED.includes(name))
    .map(([name, value]) => (value === true ? `--${name}` : `--${name} ${PLACEHOLDERS[name] ?? value}`))
  return ['npm run bench --', suite, ...words].join(' ')
}
