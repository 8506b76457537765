// Input for commands that report on each file as it is stored, rather than on the table that the files make up.
import { resolveLimits } from '../../common/limits.ts'
import { type LoadedFile, ParquetFile } from '../../dataset/file.ts'
import { resolveSources } from '../../io/resolve.ts'
import { fieldsOf } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { projectFields, projectType } from '../../schema/project.ts'
import { type Path, resolvePath } from '../../schema/resolve.ts'
import type { Arguments } from '../arguments.ts'
import { inputOptionsOf, sourcesOf } from './open.ts'

/** The files that the arguments name, with no footer read yet. */
export async function listFiles(args: Arguments): Promise<ParquetFile[]> {
  const options = { ...inputOptionsOf(args), rebaseLegacyDates: false }
  const limits = resolveLimits(options.limits)
  const resolved = await resolveSources(await sourcesOf(args.positionals), options)
  return resolved.map(({ source }) => new ParquetFile(source, options, limits))
}

/** The file's top-level nodes, cut down to the columns. */
export function selectNodes({ root }: LoadedFile, columns: readonly Path[] | undefined): readonly ParquetType[] {
  if (!columns) return root.children
  const schema = fieldsOf(root)
  const paths = columns.map(path => resolvePath(schema, path))
  return projectFields(schema, paths).flatMap(({ name, type }) =>
    root.children.filter(node => node.name === name).map(node => projectType(node, type)),
  )
}
