// Record assembly: walks the schema once per row, following the levels of each node's first leaf. Every other leaf
// must tell the same story, entry by entry.
import type { DataType } from '../../common/data-type.ts'
import { corrupt } from '../../common/errors.ts'
import { fieldOf } from '../../schema/build.ts'
import type { ParquetType } from '../../schema/parquet-type.ts'
import { listVector, mapVector, nullVector, type StructLayout, structVector } from '../../vectors/create.ts'
import type { Vector } from '../../vectors/vector.ts'
import type { RowBudget } from './budget.ts'
import type { ColumnCursor } from './column-cursor.ts'
import { type LeafBuilder, leafBuilder } from './leaf-builder.ts'
import { BitSink, ByteSink } from './sinks.ts'

/** Builds one node's vector for one batch. */
export interface Assembler {
  readonly firstLeaf: LeafAssembler
  /** Adds a slot that starts at repetition level `repetition`, in a parent that is defined to `floor`. */
  add(repetition: number, floor: number): void
  /** Passes the one entry that stands for a null or empty ancestor. It leaves a null slot if `hasSlot`. */
  pass(repetition: number, definition: number, hasSlot: boolean): void
  finish(): Vector
}

export interface AssemblyContext {
  readonly structLayout: StructLayout
  readonly budget: RowBudget
  cursorOf(leaf: ParquetType): ColumnCursor
  /** Collects the leaves as they are made. */
  readonly leaves: LeafAssembler[]
}

/** `slotLevel` is the definition level from which the node has a slot, be it a null one. */
export function createAssembler(node: ParquetType, slotLevel: number, context: AssemblyContext): Assembler {
  if (node.leaf) return new LeafAssembler(node, slotLevel, context)
  const repeated = node.type.kind === 'list' || node.type.kind === 'map'
  return repeated ? new ListAssembler(node, context) : new StructAssembler(node, slotLevel, context)
}

/** The cursor fills the builder as it decodes a row, so all that is left here is to check the row's levels. */
export class LeafAssembler implements Assembler {
  readonly firstLeaf = this
  readonly cursor: ColumnCursor
  readonly builder: LeafBuilder
  readonly slotLevel: number
  #at = 0

  constructor(node: ParquetType, slotLevel: number, context: AssemblyContext) {
    this.cursor = context.cursorOf(node)
    this.builder = leafBuilder(node.type, node.leaf?.physicalType as string, context.budget)
    this.slotLevel = slotLevel
    context.leaves.push(this)
  }

  /** Of the next entry; -1 at the end of the row. */
  get repetition(): number {
    const { levels } = this.cursor
    return this.#at < levels.length ? levels.bytes[this.#at] : -1
  }

  get definition(): number {
    return this.cursor.levels.bytes[this.#at + 1]
  }

  add(repetition: number, floor: number): void {
    this.check(this.repetition === repetition && this.definition >= floor)
    this.#at += 2
  }

  pass(repetition: number, definition: number): void {
    this.check(this.repetition === repetition && this.definition === definition)
    this.#at += 2
  }

  endRow(): void {
    this.check(this.repetition === -1)
    this.#at = 0
  }

  check(consistent: boolean): void {
    if (!consistent) {
      throw corrupt("The column's levels contradict each other or those of a column beside it", this.cursor.location)
    }
  }

  finish(): Vector {
    return this.builder.finish()
  }
}

class StructAssembler implements Assembler {
  readonly firstLeaf: LeafAssembler
  readonly #node: ParquetType
  readonly #children: Assembler[]
  readonly #validity = new BitSink()
  /** Compact layout only. */
  readonly #positions: ByteSink | undefined
  readonly #budget: RowBudget

  constructor(node: ParquetType, slotLevel: number, context: AssemblyContext) {
    const compact = context.structLayout === 'compact'
    this.#node = node
    this.#children = node.children.map(child =>
      createAssembler(child, compact ? node.definitionLevel : slotLevel, context),
    )
    this.firstLeaf = this.#children[0].firstLeaf
    this.#positions = compact ? new ByteSink() : undefined
    this.#budget = context.budget
  }

  add(repetition: number, floor: number): void {
    const { definition } = this.firstLeaf
    const { definitionLevel } = this.#node
    this.firstLeaf.check(definition >= floor)
    if (definition < definitionLevel) {
      this.pass(repetition, definition, true)
      return
    }
    this.#addSlot(true)
    for (const child of this.#children) child.add(repetition, definitionLevel)
  }

  pass(repetition: number, definition: number, hasSlot: boolean): void {
    if (hasSlot) this.#addSlot(false)
    for (const child of this.#children) child.pass(repetition, definition, hasSlot && !this.#positions)
  }

  finish(): Vector {
    const node = this.#node
    const validity = this.#validity
    const children = this.#children.map(child => child.finish())
    const type: DataType =
      node.type.kind === 'variant' ? { kind: 'struct', fields: node.children.map(fieldOf) } : node.type
    return structVector(type, validity.length, children, validity.toNulls(), this.#positions?.toInt32())
  }

  #addSlot(valid: boolean): void {
    this.#budget.spend(this.#positions ? 4 : 1 / 8)
    this.#positions?.pushInt32(this.#validity.ones)
    this.#validity.push(valid)
  }
}

/** Lists, and maps, whose items are a key and a value side by side. */
class ListAssembler implements Assembler {
  readonly firstLeaf: LeafAssembler
  readonly #node: ParquetType
  readonly #itemLevel: number
  readonly #children: Assembler[]
  readonly #validity = new BitSink()
  readonly #offsets = new ByteSink()
  readonly #budget: RowBudget
  #items = 0

  constructor(node: ParquetType, context: AssemblyContext) {
    this.#node = node
    this.#itemLevel = node.definitionLevel + 1
    this.#children = node.children.map(child => createAssembler(child, this.#itemLevel, context))
    this.firstLeaf = this.#children[0].firstLeaf
    this.#budget = context.budget
    this.#offsets.pushInt32(0)
  }

  add(repetition: number, floor: number): void {
    const itemLevel = this.#itemLevel
    const node = this.#node
    const { firstLeaf } = this
    const { definition } = firstLeaf
    firstLeaf.check(definition >= floor)
    if (definition < itemLevel) {
      for (const child of this.#children) child.pass(repetition, definition, false)
    } else {
      let next = repetition
      do {
        for (const child of this.#children) child.add(next, itemLevel)
        this.#items++
        next = node.repetitionLevel + 1
      } while (firstLeaf.repetition === next)
    }
    this.#endSlot(definition >= node.definitionLevel)
  }

  pass(repetition: number, definition: number, hasSlot: boolean): void {
    if (hasSlot) this.#endSlot(false)
    for (const child of this.#children) child.pass(repetition, definition, false)
  }

  finish(): Vector {
    const { type } = this.#node
    const [first, second] = this.#children.map(child => child.finish())
    const [offsets, nulls] = [this.#offsets.toInt32(), this.#validity.toNulls()]
    if (type.kind === 'list') return listVector(type, offsets, first, nulls)
    if (first.nullCount > 0) throw corrupt('A map has a null key', this.firstLeaf.cursor.location)
    return mapVector(type, offsets, first, second ?? nullVector(this.#items), nulls)
  }

  #endSlot(valid: boolean): void {
    this.#budget.spend(4)
    this.#validity.push(valid)
    this.#offsets.pushInt32(this.#items)
  }
}
