// Reads position and equality delete files.
import type { DataType } from '../../common/data-type.ts'
import { corrupt } from '../../common/errors.ts'
import { withLayout } from '../../compute/layout.ts'
import type { LoadedFile } from '../../dataset/file.ts'
import type { RunContext } from '../../scan/provider.ts'
import type { Batch } from '../../vectors/batch.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { FileLayout } from '../rows/file-layout.ts'
import { type PackedRanges, packRows } from '../rows/packed-ranges.ts'
import { readColumns } from '../rows/read-columns.ts'
import type { TableField, TableLeaf } from '../table.ts'

export const FILE_PATH_ID = 2147483546
const POSITION_FIELDS: readonly TableField[] = [
  { name: 'file_path', type: { kind: 'string' }, nullable: false, id: FILE_PATH_ID, storedNames: ['file_path'] },
  { name: 'pos', type: { kind: 'int64' }, nullable: false, id: 2147483545, storedNames: ['pos'] },
]
const EXPANDED = { dictionaries: 'expand', structLayout: 'any' } as const
const KEY_FORM = { temporal: 'raw', decimals: 'bigint', int64: 'bigint' } as const

/** The rows that a position delete file names, by the path of their data file. */
export async function readPositions(file: LoadedFile, context: RunContext): Promise<Map<string, PackedRanges>> {
  const positions = new Map<string, number[]>()
  for await (const batch of readColumns(file, { fields: POSITION_FIELDS }, context)) {
    const paths = batch.column('file_path').toArray() as string[]
    const { values, nullCount } = withLayout(batch.column('pos'), EXPANDED).as('int64')
    const halves = new Uint32Array(values.buffer, values.byteOffset, 2 * values.length)
    if (nullCount > 0 || !addPositions(positions, paths, halves)) {
      throw corrupt('The delete file has a row without a valid path and position', { file: file.source.name })
    }
  }
  return new Map(Array.from(positions, ([path, rows]) => [path, packRows(rows)]))
}

/** Adds each position, given as two halves, to those of its path. False if a row is not valid. */
function addPositions(positions: Map<string, number[]>, paths: readonly string[], halves: Uint32Array): boolean {
  let rows: number[] = []
  for (let i = 0; i < paths.length; i++) {
    const high = halves[2 * i + 1]
    if (paths[i] === null || high >= 2 ** 21) return false
    if (i === 0 || paths[i] !== paths[i - 1]) {
      rows = positions.get(paths[i]) ?? []
      positions.set(paths[i], rows)
    }
    // A product would turn the small integers into doubles, and slow all code that handles ranges.
    rows.push(high === 0 ? halves[2 * i] : halves[2 * i] + high * 2 ** 32)
  }
  return true
}

/** The columns by which an equality delete file matches rows. */
export class EqualityKey {
  /** The table's schema cut down to those columns. Fields are named by their ids, since a dropped one's name may be in use. */
  readonly #fields: readonly TableField[]
  readonly #paths: readonly (readonly string[])[]

  constructor(readonly leaves: readonly TableLeaf[]) {
    this.#fields = treeOf(leaves, 0)
    this.#paths = leaves.map(pathOf)
  }

  /**
   * Yields, for each batch of a file, one value per row that is the same in a Map just where the rows' keys are equal.
   * `partitionValue` gives the value of a column that the file may lack.
   */
  async *read(
    file: LoadedFile,
    partitionValue: (leaf: TableLeaf) => FileLayout['partitionValues'][number][1] | undefined,
    context: RunContext,
  ): AsyncGenerator<unknown[]> {
    const partitionValues = this.leaves.flatMap(leaf => {
      const value = partitionValue(leaf)
      return value === undefined ? [] : [[pathOf(leaf), value] as const]
    })
    for await (const batch of readColumns(file, { fields: this.#fields, partitionValues }, context)) {
      const columns = this.#paths.map(path => keysOf(vectorAt(batch, path)))
      yield columns.length === 1 ? columns[0] : columns[0].map((_, row) => joined(columns, row))
    }
  }
}

const pathOf = (leaf: TableLeaf): string[] => leaf.map(({ id }) => String(id))

function treeOf(leaves: readonly TableLeaf[], depth: number): TableField[] {
  const fields = new Map(leaves.map(leaf => [leaf[depth].id, leaf[depth]]))
  return Array.from(fields, ([id, field]) => {
    const inside = leaves.filter(leaf => leaf[depth].id === id && leaf.length > depth + 1)
    const type: DataType = inside.length > 0 ? { kind: 'struct', fields: treeOf(inside, depth + 1) } : field.type
    // A struct's default lists all of its fields, of which only some are left.
    const positions =
      type.kind === 'struct' && field.type.kind === 'struct'
        ? field.type.fields.map((child: TableField) => child.id)
        : []
    const { initialDefault } = field
    const cutDefault =
      type.kind === 'struct' && Array.isArray(initialDefault)
        ? type.fields.map((child: TableField) => initialDefault[positions.indexOf(child.id)] ?? null)
        : initialDefault
    return { ...field, name: String(id), type, nullable: true, initialDefault: cutDefault }
  })
}

function vectorAt(batch: Batch, [name, ...steps]: readonly string[]): Vector {
  return steps.reduce((vector, step) => vector.as('struct').field(step), batch.column(name))
}

/** A Map tells numbers, bigints and text apart by value, but neither bytes nor the two zeros. */
function keysOf(vector: Vector): unknown[] {
  const values = vector.toArray(KEY_FORM)
  if (!/^(binary|fixedBinary|float)/.test(vector.type.kind)) return values
  return values.map(value => (value instanceof Uint8Array ? value.join() : Object.is(value, -0) ? '-0' : value))
}

/** Each part comes after its length, so no two keys give one text. */
function joined(columns: readonly unknown[][], row: number): string {
  let key = ''
  for (const column of columns) {
    const text = String(column[row])
    key += column[row] === null ? '-' : `${text.length}:${text}`
  }
  return key
}
