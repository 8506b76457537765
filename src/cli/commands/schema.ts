import type { Field } from '../../common/data-type.ts'
import { type FieldPath, stepsOf } from '../../common/field-path.ts'
import { nodeAt } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import type { ValueOptions } from '../../vectors/vector.ts'
import { type Arguments, type Command, type Flags, JSON_FLAG } from '../arguments.ts'
import { UsageError } from '../failure.ts'
import { shortTypeName } from '../formats/table.ts'
import { rowDeclaration } from '../formats/typescript.ts'
import { INPUT_FLAGS, openInput } from '../input/open.ts'
import { COLUMNS_FLAG, scanOptionsOf } from '../input/query.ts'
import { alignRows } from '../output/align.ts'
import { print, printJson } from '../output/stdout.ts'
import { escapeControls, styleOf } from '../output/terminal.ts'

/** One field of the report. Its levels and storage are the first file's, and absent if that file lacks the field. */
interface FieldReport {
  readonly name: string
  readonly type: string
  /** The whole coordinate reference system; `type` has only its name. */
  readonly crs?: string
  readonly nullable: boolean
  readonly definitionLevel?: number
  readonly repetitionLevel?: number
  readonly physicalType?: string
  readonly fieldId?: number
  readonly children?: readonly FieldReport[]
}

const TYPESCRIPT_FLAGS: Flags = {
  typescript: { help: 'Print the type that open<Row>() takes, for these value options:' },
  int64: { choices: ['bigint', 'number', 'string'], help: 'Default: bigint' },
  decimals: { choices: ['string', 'number', 'bigint'], help: 'Default: string' },
  temporal: { choices: ['date', 'iso', 'raw'], help: 'Default: date' },
  maps: { choices: ['map', 'object', 'entries'], help: 'Default: map' },
  'json-values': { help: 'The option json: true, whose values are those that cat prints' },
}

export const command: Command = {
  description: 'Show the columns and their types as a tree.',
  flags: {
    Output: {
      levels: { help: 'Add definition and repetition levels, and physical types' },
      ...COLUMNS_FLAG,
      ...JSON_FLAG,
    },
    TypeScript: TYPESCRIPT_FLAGS,
    Input: INPUT_FLAGS,
  },
  examples: [
    'intarsia schema orders.parquet',
    'intarsia schema orders.parquet --levels --columns items',
    'intarsia schema orders.parquet --typescript --int64 number > row.ts',
  ],
  async run(args) {
    const { columns } = scanOptionsOf(args)
    const values = valueOptionsOf(args)
    const dataset = await openInput(args)
    const { schema } = dataset.scan({ columns })
    if (values) return print(rowDeclaration(schema, values))
    // A table may have no files.
    const root = args.has('levels') || args.has('json') ? (await dataset.files[0]?.metadata())?.root : undefined
    const fields = schema.map(field => describe(field, [field.name], root))
    await (args.has('json') ? printJson({ fields }) : print(tree(fields, args.has('levels'))))
  },
}

/** The value options of `--typescript`; undefined without that flag. */
function valueOptionsOf(args: Arguments): ValueOptions | undefined {
  if (!args.has('typescript')) {
    const stray = Object.keys(TYPESCRIPT_FLAGS).find(flag => args.has(flag))
    if (stray) throw new UsageError(`--${stray} needs --typescript`)
    return undefined
  }
  if (args.has('json')) throw new UsageError('--typescript cannot go with --json. Did you mean --json-values?')
  if (args.has('levels')) throw new UsageError('--typescript cannot go with --levels')
  const choices = ['int64', 'decimals', 'temporal', 'maps'].map(name => [name, args.text(name)])
  return { json: args.has('json-values') || undefined, ...Object.fromEntries(choices) }
}

function describe({ name, type, nullable }: Field, path: FieldPath, root?: ParquetType): FieldReport {
  const stored = root && nodeAt(root, path)
  const leaf = stored?.leaf
  const children = stepsOf(type).map(([step, child]) => describe(child, [...path, step], root))
  return {
    name,
    type: shortTypeName(type),
    crs: 'crs' in type ? type.crs : undefined,
    nullable,
    definitionLevel: stored?.definitionLevel,
    repetitionLevel: stored?.repetitionLevel,
    physicalType: leaf && leaf.physicalType + (leaf.typeLength ? `(${leaf.typeLength})` : ''),
    fieldId: stored?.fieldId,
    children: children.length > 0 ? children : undefined,
  }
}

function tree(fields: readonly FieldReport[], withLevels: boolean): string {
  const { bold, dim, cyan } = styleOf(process.stdout)
  const rows = withLevels ? [['column', 'type', '', 'definition', 'repetition', 'stored as'].map(bold)] : []
  const visit = (node: FieldReport, branch: string, indent: string): void => {
    const { name, type, nullable, definitionLevel, repetitionLevel, physicalType, children = [] } = node
    const levels = withLevels ? [definitionLevel, repetitionLevel, physicalType].map(cell => String(cell ?? '')) : []
    rows.push([
      dim(branch) + escapeControls(name),
      cyan(escapeControls(type)),
      dim(nullable ? '' : 'not null'),
      ...levels,
    ])
    for (const [i, child] of children.entries()) {
      const isLast = i === children.length - 1
      visit(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '))
    }
  }
  for (const field of fields) visit(field, '', '')
  return alignRows(rows, [3, 4]).join('\n')
}
