// Builds dist/types/NAME.d.ts for each entry point. tsc writes a declaration file for each source file, and API Extractor
// rolls up those that an entry point reaches. It brings its own TypeScript, since version 7 has no API for it.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor'
import { PUBLIC_ENTRIES } from './entry-points.mjs'

const WORK = resolve('.types')
/** Where the API report of each entry point is left, for check-api.mjs. */
const REPORTS = `${WORK}/reports`
const DECLARATIONS = `${WORK}/declarations`
const NAMED_IMPORT = /^(import|export) (?:type )?\{([^}]*)\} from '(\.[^']*)';$/gm
const INLINE_IMPORT = /import\(["'](\.[^"']*)["']\)\.(\w+)/g

const edit = (file, change) => writeFileSync(file, change(readFileSync(file, 'utf8')))
const declarationOf = source => source.replace(/(\.d)?\.ts$/, '.d.ts')
const namesIn = list =>
  list
    .split(',')
    .map(name => name.trim().replace(/^type /, ''))
    .filter(Boolean)

function rollUp(entries) {
  const configs = entries.map(([name, source]) =>
    ExtractorConfig.prepare({
      packageJsonFullPath: `${DECLARATIONS}/package.json`,
      configObject: {
        projectFolder: DECLARATIONS,
        mainEntryPointFilePath: `${DECLARATIONS}/${declarationOf(source)}`,
        newlineKind: 'lf',
        compiler: {
          overrideTsconfig: {
            compilerOptions: { module: 'nodenext', target: 'es2022', types: ['node'], skipLibCheck: true },
            files: [`${DECLARATIONS}/${declarationOf(source)}`],
          },
        },
        dtsRollup: { enabled: true, untrimmedFilePath: resolve(`dist/types/${name}.d.ts`) },
        apiReport: {
          enabled: true,
          reportFileName: name,
          reportFolder: REPORTS,
          reportTempFolder: `${WORK}/temp`,
          includeForgottenExports: true,
        },
        messages: { compilerMessageReporting: { default: { logLevel: 'error' } } },
      },
    }),
  )
  const additionalEntryPoints = configs.map(config => config.mainEntryPointFilePath)
  const compilerState = CompilerState.create(configs[0], { additionalEntryPoints })
  const messageCallback = message => {
    message.handled = message.logLevel !== 'error'
  }
  for (const config of configs) {
    if (!Extractor.invoke(config, { localBuild: true, compilerState, messageCallback }).succeeded)
      throw new Error(`The types of ${config.mainEntryPointFilePath} could not be rolled up`)
  }
}

/**
 * Points each import of a name that the main entry point exports at the package `intarsia`, which API Extractor leaves
 * as an import. A second copy of a class such as Batch would be another type, because of its private fields.
 */
function importSharedTypesFromMain() {
  const key = (file, specifier, name) => `${resolve(dirname(file), specifier)}#${name.split(' as ')[0]}`
  const main = `${DECLARATIONS}/${declarationOf(PUBLIC_ENTRIES.index)}`
  const shared = new Set(
    [...readFileSync(main, 'utf8').matchAll(NAMED_IMPORT)].flatMap(([, , list, specifier]) =>
      namesIn(list).map(name => key(main, specifier, name)),
    ),
  )
  for (const path of readdirSync(DECLARATIONS, { recursive: true }).filter(path => path.endsWith('.d.ts'))) {
    const file = `${DECLARATIONS}/${path}`
    const from = (specifier, name) => (shared.has(key(file, specifier, name)) ? 'intarsia' : specifier)
    edit(file, text =>
      text
        .replace(NAMED_IMPORT, (_, keyword, list, specifier) =>
          namesIn(list)
            .map(name => `${keyword} { ${name} } from '${from(specifier, name)}';`)
            .join('\n'),
        )
        .replace(INLINE_IMPORT, (_, specifier, name) => `import('${from(specifier, name)}').${name}`),
    )
  }
}

/** API Extractor drops the `type` of `export type { Batch }`, so `instanceof Batch` would compile, and fail when run. */
async function keepTypeOnlyExports(name) {
  const values = Object.keys(await import(`../dist/node/${name}.js`))
  edit(`dist/types/${name}.d.ts`, text => {
    const classes = []
    const hidden = text.replaceAll(/^export (declare (?:abstract )?class (\w+))/gm, (whole, declaration, className) => {
      if (values.includes(className)) return whole
      classes.push(className)
      return declaration
    })
    return classes.length > 0 ? `${hidden}export type { ${classes.join(', ')} }\n` : text
  })
}

for (const folder of [WORK, 'dist/types', 'dist/cjs/types']) rmSync(folder, { recursive: true, force: true })
mkdirSync(REPORTS, { recursive: true })
const flags = ['--emitDeclarationOnly', '--noCheck', '--stripInternal', '--outDir', `${DECLARATIONS}/src`]
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], { stdio: ['ignore', 2, 2] })
const { name, imports } = JSON.parse(readFileSync('package.json', 'utf8'))
writeFileSync(`${DECLARATIONS}/package.json`, JSON.stringify({ name, type: 'module', imports }))

const [main, ...subpaths] = Object.entries(PUBLIC_ENTRIES)
rollUp([main])
importSharedTypesFromMain()
cpSync('dist/types/index.d.ts', `${WORK}/node_modules/intarsia/index.d.ts`)
rollUp(subpaths)
for (const name of Object.keys(PUBLIC_ENTRIES)) {
  edit(`dist/types/${name}.d.ts`, text => text.replaceAll(/(?<=^import .* from )'intarsia'/gm, "'./index.js'"))
  await keepTypeOnlyExports(name)
}
// The same declarations, inside the folder whose package.json makes them CommonJS.
cpSync('dist/types', 'dist/cjs/types', { recursive: true })
