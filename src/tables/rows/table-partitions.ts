// Turns a data file into the partitions of its table. Workers and splits do it from the same plain description.
import type { Field } from '../../common/data-type.ts'
import { corrupt, locate } from '../../common/errors.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import { type DatasetSchema, FileView } from '../../dataset/file-view.ts'
import { matchFile } from '../../dataset/match-file.ts'
import type { FileProvider } from '../../dataset/provider.ts'
import { partitionsOf } from '../../dataset/row-group.ts'
import type { Member, Partition } from '../../scan/provider.ts'
import { mapColumns } from './column-mapping.ts'
import { type FileLayout, setLayout } from './file-layout.ts'
import { LivePartition } from './live-partition.ts'
import { LiveRows } from './live-rows.ts'
import { SupplementedPartition, Supplements } from './supplemented-partition.ts'

/** The member of a provider of one file. With a layout, it is read as a data file of a table. */
export function memberAs({ members: [member], files: [file], schema }: FileProvider, layout?: FileLayout): Member {
  if (!layout) return member
  return { ...member, partitions: async context => tablePartitions(await file.load(context), layout, schema) }
}

/** The file's row groups, read as `schema`. Those whose rows are all deleted are left out. */
export function tablePartitions(file: LoadedFile, layout: FileLayout, schema: readonly Field[]): Partition[] {
  try {
    const { deleted } = layout
    const lastDeleted = deleted[deleted.length - 1] - 1
    if (lastDeleted >= file.footer.numRows) {
      throw corrupt(`The table deletes row ${lastDeleted} of a file of ${file.footer.numRows} rows`)
    }
    const mapped = mapColumns(file.root, layout.fields, layout.partitionValues)
    const supplements = mapped.supplements.length > 0 ? new Supplements(mapped.supplements, schema) : undefined
    const fields = supplements?.storedFields(schema) ?? schema
    const view = viewAs(fields, { ...file, root: mapped.root })
    setLayout(view, layout)
    return partitionsOf(view).flatMap((group): Partition[] => {
      const whole = supplements ? new SupplementedPartition(group, supplements) : group
      const live = new LiveRows(deleted, group.firstRow, group.numRows)
      if (live.count === group.numRows) return [whole]
      return live.count > 0 ? [new LivePartition(whole, live)] : []
    })
  } catch (error) {
    throw locate(error, { file: file.source.name })
  }
}

/** Once a file's columns have the table's names, their types are converted like those of any file of a dataset. */
function viewAs(fields: readonly Field[], renamed: LoadedFile): FileView {
  const viewOf = (loaded: LoadedFile): FileView => {
    const { file, conversions } = matchFile(loaded, schema)
    return new FileView(file, schema, 0, conversions)
  }
  const schema: DatasetSchema = { fields, folders: new Map(), origin: "the table's schema", isRequested: true, viewOf }
  return viewOf(renamed)
}
