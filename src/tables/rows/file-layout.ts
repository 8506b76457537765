import type { FieldPath } from '../../common/field-path.ts'
import type { FileView } from '../../dataset/file-view.ts'
import type { TableField } from '../table.ts'
import type { Constant } from './constants.ts'
import type { PackedRanges } from './packed-ranges.ts'

/** How a data file's rows become its table's. It can be sent to a worker. */
export interface FileLayout {
  readonly fields: readonly TableField[]
  readonly partitionValues: readonly (readonly [path: FieldPath, value: Constant])[]
  readonly deleted: PackedRanges
}

const layouts = /* @__PURE__ */ new WeakMap<FileView, FileLayout>()

/** Undefined for a file that is not part of a table. */
export function layoutOf(view: FileView): FileLayout | undefined {
  return layouts.get(view)
}

export function setLayout(view: FileView, layout: FileLayout): void {
  layouts.set(view, layout)
}
