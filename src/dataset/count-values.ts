import type { Footer } from '../format/metadata.ts'
import type { ParquetType } from '../schema/parquet-type.ts'

/**
 * The values that a file claims, for `limits.fileValues`.
 * Every column has an entry for each row, whatever its chunk says. A group can have as many slots as its first leaf has
 * entries, and each becomes an object in a row.
 */
export function countValues(footer: Footer, root: ParquetType): number {
  const weights: number[] = []
  const weigh = (node: ParquetType, groupsAbove: number): void => {
    if (node.leaf) weights[node.leaf.index] = groupsAbove + 1
    for (const [i, child] of node.children.entries()) weigh(child, i === 0 ? groupsAbove + 1 : 0)
  }
  for (const node of root.children) weigh(node, 0)
  let values = weights.length === 0 ? footer.numRows : 0
  for (const { numRows, columns } of footer.rowGroups) {
    for (const [i, { numValues }] of columns.entries()) values += Math.max(numRows, numValues) * (weights[i] ?? 1)
  }
  return values
}
