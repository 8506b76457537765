import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { type FieldPath, ITEM, KEY, leavesOf, stepsOf } from '../../common/field-path.ts'
import { fieldOf } from '../../schema/build.ts'
import { formatPath } from '../../schema/format-path.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { projectFields } from '../../schema/project.ts'
import type { Overview, SchemaNode } from '../protocol.ts'
import { shown, visible } from '../text.ts'
import type { ViewedTable } from './viewed-table.ts'

/** A dataset with more column chunks than this shows no sizes, since adding them up would hold up its opening. */
const MAX_SIZED_CHUNKS = 200_000
const UNORDERED = /^(struct|list|map|variant|null|interval|geometry|geography)$/

export function overviewOf({ dataset, file, partitions, numRows }: ViewedTable): Overview {
  const { schema } = dataset
  const isSized = !file && partitions.length * leavesOf(schema).length <= MAX_SIZED_CHUNKS

  /** Describes a field and its descendants. `within` has the kinds of the nodes above it. */
  const describe = (field: Field, path: FieldPath | undefined, within: string[], stored?: ParquetType): SchemaNode => {
    const { kind } = field.type
    const steps = stepsOf(field.type)
    const childFields = stored ? stored.children.map(fieldOf) : steps.map(([, child]) => child)
    const isInKey = within.at(-1) === 'map' && path?.at(-1) === KEY
    const children = childFields.map((child, i) =>
      describe(
        child,
        path && steps[i] && !isInKey ? [...path, steps[i][0]] : undefined,
        [...within, kind],
        stored?.children[i],
      ),
    )
    const node = {
      name: shown(field.name),
      kind,
      type: children.length > 0 ? kind : describeType(field.type),
      label: visible(path ? formatPath(schema, path) : field.name),
      path,
      isSortable: !UNORDERED.test(kind) && within.every(above => above === 'struct'),
      children,
    }
    if (file && stored?.leaf) {
      const { index, physicalType } = stored.leaf
      const chunks = file.footer.rowGroups.map(group => group.column(index))
      const storage = new Set([physicalType, ...chunks.map(({ codec }) => codec), ...chunks.flatMap(c => c.encodings)])
      const leaf = { index, path: stored.path.map(shown).join('.'), storage: [...storage].join(', ') }
      return { ...node, leaf, bytes: sum(chunks, chunk => chunk.totalCompressedSize) }
    }
    // A dataset sizes what a scan can select, which a map's keys or values alone are not.
    if (!file && !(isSized && path && !within.includes('map'))) return node
    if (file || kind === 'struct' || kind === 'list') return { ...node, bytes: sum(children, ({ bytes = 0 }) => bytes) }
    const fields = projectFields(schema, [path as FieldPath])
    return { ...node, bytes: sum(partitions, ({ partition }) => partition.size(fields).stored) }
  }

  const columns = schema.map((field, i) => describe(field, [field.name], [], file?.root.children[i]))
  return {
    numRows,
    numFiles: dataset.files.length,
    byteLength: isSized ? sum(columns, ({ bytes = 0 }) => bytes) : file?.source.byteLength,
    createdBy: file?.footer.createdBy && visible(file.footer.createdBy),
    columns,
    example: exampleOf(schema),
  }
}

function sum<Item>(items: readonly Item[], count: (item: Item) => number): number {
  return items.reduce((total, item) => total + count(item), 0)
}

/** An example filter, on the first number that structs and lists lead to. */
function exampleOf(schema: readonly Field[]): string | undefined {
  const search = (type: DataType, path: FieldPath, isInList: boolean): string | undefined => {
    if (type.kind === 'list') return search(type.item.type, [...path, ITEM], true)
    if (/^(u?int\d|float|decimal)/.test(type.kind)) {
      const test = `${formatPath(schema, path)} > 100`
      return isInList ? `any(${test})` : test
    }
    for (const field of type.kind === 'struct' ? type.fields : []) {
      const test = search(field.type, [...path, field.name], isInList)
      if (test && visible(test) === test) return test
    }
    return undefined
  }
  return search({ kind: 'struct', fields: schema }, [], false)
}
