import { asRowGroup } from '../../dataset/file-reference.ts'
import type { FileView } from '../../dataset/file-view.ts'
import type { RowGroupPartition } from '../../dataset/row-group.ts'
import type { Partition } from '../../scan/provider.ts'

/** The base of partitions that change what a row group gives. Workers and splits still find the row group through it. */
export abstract class WrappedPartition {
  readonly firstRow: number
  readonly view: FileView
  readonly index: number
  readonly chunks: RowGroupPartition['chunks']

  constructor(
    readonly inner: Partition,
    readonly numRows: number,
  ) {
    const { firstRow, view, index, chunks } = asRowGroup(inner)
    this.firstRow = firstRow
    this.view = view
    this.index = index
    this.chunks = chunks
  }

  get ordering(): Partition['ordering'] {
    return this.inner.ordering
  }

  get unlock(): Partition['unlock'] {
    return this.inner.unlock
  }
}
