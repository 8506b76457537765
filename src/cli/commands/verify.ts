import { pathKey } from '../../common/field-path.ts'
import { formatCount, plural } from '../../common/quantities.ts'
import { type Command, JSON_FLAG } from '../arguments.ts'
import { withFlagNames } from '../failure.ts'
import { listFiles } from '../input/files.ts'
import { FILE_FLAGS } from '../input/open.ts'
import { COLUMNS_FLAG, ENGINE_FLAG, scanOptionsOf } from '../input/query.ts'
import { PROGRESS_FLAG, withProgress } from '../output/progress.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls, styleOf } from '../output/terminal.ts'
import { type Problem, type VerifyReport, verifyFile } from '../verify/file-check.ts'

export const command: Command = {
  description:
    'Decode every value, check page checksums, and compare statistics, page indexes and bloom filters with the data. ' +
    'Exits with 1 if anything is wrong.',
  flags: {
    Output: { ...JSON_FLAG, ...PROGRESS_FLAG },
    Query: { ...COLUMNS_FLAG, ...ENGINE_FLAG },
    Input: { checksums: { help: 'Always on' }, ...FILE_FLAGS },
  },
  examples: ['intarsia verify orders.parquet', "intarsia verify 'logs/**/*.parquet' --json"],
  async run(args) {
    const options = scanOptionsOf(args)
    const files: VerifyReport[] = []
    const listed = (await listFiles(args)).files
    if (listed.length === 0 && !args.has('json')) return print('The table has no data files')
    for (const file of listed) {
      const report = await withProgress(args, onProgress => verifyFile(file, { ...options, onProgress }))
      files.push(report)
      // The exit code is set now, so that it stands even if the output is closed before the end.
      if (report.problems.length > 0) process.exitCode = 1
      if (!args.has('json')) await print(describeReport(report))
    }
    const failed = files.filter(({ problems }) => problems.length > 0)
    if (args.has('json')) await printJson({ ok: failed.length === 0, files })
    if (failed.length === 0) return
    const [{ file, problems }] = failed
    const scope = files.length > 1 ? `${formatCount(failed.length)} of ${plural(files.length, 'file')} failed. ` : ''
    throw new Error(`${scope}${file}: ${describeProblem(problems[0])}`)
  },
}

function describeReport({ file, numRows, rowGroups, hasChecksums, problems, notes }: VerifyReport): string {
  const { green, red, dim } = styleOf(process.stdout)
  const checksums = hasChecksums ? 'checksums match' : 'no checksums stored'
  const outcome =
    problems.length > 0
      ? red(plural(problems.length, 'problem'))
      : `${green('ok')} (${plural(numRows, 'row')}, ${plural(rowGroups, 'row group')}, ${checksums})`
  return [
    `${escapeControls(file)}: ${outcome}`,
    ...linesOf(problems).map(line => `  ${line}`),
    ...linesOf(notes).map(line => dim(`  note: ${line}`)),
  ].join('\n')
}

/** Formats problems, with one line for each kind in a column: a writer's fault repeats in every page and row group. */
function linesOf(problems: readonly Problem[]): string[] {
  const alike = new Map<string, { first: Problem; more: number }>()
  for (const problem of problems) {
    const key = pathKey([problem.code ?? problem.kind, typeof problem.page, ...(problem.path ?? [])])
    const known = alike.get(key)
    if (known) known.more++
    else alike.set(key, { first: problem, more: 0 })
  }
  return [...alike.values()].map(
    ({ first, more }) =>
      escapeControls(describeProblem(first)) + (more > 0 ? ` (and ${formatCount(more)} more like it)` : ''),
  )
}

function describeProblem({ kind, path, rowGroup, page, offset, message }: Problem): string {
  const where = [
    path && `column ${path.join('.')}`,
    rowGroup !== undefined && `row group ${rowGroup}`,
    page !== undefined && `page ${page}`,
    offset !== undefined && `byte ${offset}`,
  ].filter(Boolean)
  return (where.length > 0 ? `${where.join(', ')}: ` : '') + (kind === 'error' ? withFlagNames(message) : message)
}
