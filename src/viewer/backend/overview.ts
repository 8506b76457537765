import { type DataType, describeType, type Field } from '../../common/data-type.ts'
import { type FieldPath, ITEM } from '../../common/field-path.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import { formatPath } from '../../schema/format-path.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import type { FileSummary, SchemaNode } from '../protocol.ts'
import { shown, visible } from '../text.ts'

export function summaryOf({ source, footer, root }: LoadedFile, schema: readonly Field[]): FileSummary {
  const describe = (node: ParquetType): SchemaNode => {
    const { kind } = node.type
    const name = shown(node.name)
    if (!node.leaf) {
      const children = node.children.map(describe)
      return { name, kind, type: kind, bytes: children.reduce((sum, { bytes }) => sum + bytes, 0), children }
    }
    const { index, physicalType } = node.leaf
    const chunks = footer.rowGroups.map(group => group.column(index))
    const storage = new Set([physicalType, ...chunks.map(({ codec }) => codec), ...chunks.flatMap(c => c.encodings)])
    return {
      name,
      kind,
      type: describeType(node.type),
      bytes: chunks.reduce((sum, chunk) => sum + chunk.totalCompressedSize, 0),
      leaf: { index, path: node.path.map(shown).join('.'), storage: [...storage].join(', ') },
      children: [],
    }
  }
  return {
    byteLength: source.byteLength,
    numRows: footer.numRows,
    createdBy: footer.createdBy && visible(footer.createdBy),
    columns: root.children.map(describe),
    example: exampleOf(schema),
  }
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
