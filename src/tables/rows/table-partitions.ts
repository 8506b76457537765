// Turns a data file into the partitions of its table. Workers and splits do it from the same plain description.
import type { Field } from '../../common/data-type.ts'
import { corrupt, locate } from '../../common/errors.ts'
import { pathKey } from '../../common/field-path.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import { type DatasetSchema, FileView } from '../../dataset/file-view.ts'
import { matchFile } from '../../dataset/match-file.ts'
import type { FileProvider } from '../../dataset/provider.ts'
import { partitionsOf } from '../../dataset/row-group.ts'
import type { Member, Partition } from '../../scan/provider.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import type { TableField } from '../table.ts'
import { type MappedFile, mapColumns } from './column-mapping.ts'
import { type FileLayout, setLayout } from './file-layout.ts'
import { LivePartition } from './live-partition.ts'
import { LiveRows } from './live-rows.ts'
import { unpackRanges } from './packed-ranges.ts'
import { SupplementedPartition } from './supplemented-partition.ts'
import { Supplements, storedFieldsFor } from './supplements.ts'

/** The member of a provider of one file. With a layout, it is read as a data file of a table. */
export function memberAs({ members: [member], files: [file], schema }: FileProvider, layout?: FileLayout): Member {
  if (!layout) return member
  return { ...member, partitions: async context => tablePartitions(await file.load(context), layout, schema) }
}

/** The file's row groups, read as `schema`. Those whose rows are all deleted are left out. */
export function tablePartitions(file: LoadedFile, layout: FileLayout, schema: readonly Field[]): Partition[] {
  try {
    const deleted = unpackRanges(layout.deleted)
    const lastDeleted = deleted[deleted.length - 1] - 1
    if (lastDeleted >= file.footer.numRows) {
      throw corrupt(`The table deletes row ${lastDeleted} of a file of ${file.footer.numRows} rows`)
    }
    const { root, unmapped, storedFields, viewOf } = mappingOf(file.root, layout, schema)
    const supplements = new Supplements(unmapped, layout.partitionValues, schema, storedFields)
    const view = viewOf({ ...file, root })
    setLayout(view, layout)
    return partitionsOf(view).flatMap((group): Partition[] => {
      const whole = supplements.all.length > 0 ? new SupplementedPartition(group, supplements) : group
      const live = new LiveRows(deleted, group.firstRow, group.numRows)
      if (live.count === group.numRows) return [whole]
      return live.count > 0 ? [new LivePartition(whole, live)] : []
    })
  } catch (error) {
    throw locate(error, { file: file.source.name })
  }
}

/** What the files of a table that are stored alike share. */
interface Mapping extends MappedFile {
  readonly fields: readonly TableField[]
  readonly schema: readonly Field[]
  /** The keys of the paths that have partition values. */
  readonly partitioned: readonly string[]
  readonly storedFields: Supplements['storedFields']
  /** Once a file's columns have the table's names, their types are converted like those of any file of a dataset. */
  viewOf(renamed: LoadedFile): FileView
}

const mappings = /* @__PURE__ */ new WeakMap<ParquetType, Mapping>()

function mappingOf(root: ParquetType, { fields, partitionValues }: FileLayout, schema: readonly Field[]): Mapping {
  const partitioned = partitionValues.map(([path]) => pathKey(path))
  const known = mappings.get(root)
  if (known?.fields === fields && known.schema === schema && `${known.partitioned}` === `${partitioned}`) return known
  const mapped = mapColumns(root, fields, partitioned)
  const storedFields = storedFieldsFor(mapped.unmapped)
  const viewOf = (renamed: LoadedFile): FileView => {
    const { file, conversions } = matchFile(renamed, asStored)
    return new FileView(file, asStored, 0, conversions)
  }
  const origin = "the table's schema"
  const asStored: DatasetSchema = {
    fields: storedFields(schema),
    folders: new Map(),
    origin,
    isRequested: true,
    takesUnsigned: true,
    viewOf,
  }
  const mapping = { ...mapped, fields, schema, partitioned, storedFields, viewOf }
  if (!known) mappings.set(root, mapping)
  return mapping
}
