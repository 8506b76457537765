import type { Field } from '../common/data-type.ts'
import { locate, ParquetError } from '../common/errors.ts'
import { unifyFields } from '../compute/unify.ts'
import { fieldsOf } from '../schema/build.ts'
import type { LoadedFile } from './file.ts'

/** The union of the files' schemas. A conflict names the two files that have it. */
export function mergedFields(files: readonly LoadedFile[]): readonly Field[] {
  let merged = fieldsOf(files[0].root)
  for (const [position, file] of files.entries()) {
    try {
      if (position > 0) merged = unifyFields(merged, fieldsOf(file.root))
    } catch (error) {
      const { reason, location } = locate(error, { file: file.source.name })
      const other = files.slice(0, position).find(earlier => clashes(earlier, file)) ?? files[0]
      const message = `The field ${location.path?.join('.')} differs between ${other.source.name} and ${file.source.name}. ${reason}`
      throw new ParquetError('SCHEMA_MISMATCH', message, location, { cause: error })
    }
  }
  return merged
}

function clashes(a: LoadedFile, b: LoadedFile): boolean {
  try {
    unifyFields(fieldsOf(a.root), fieldsOf(b.root))
    return false
  } catch {
    return true
  }
}
