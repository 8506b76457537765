import { corrupt } from '../common/errors.ts'
import { checkLimit, type Limits } from '../common/limits.ts'
import type { SchemaElement } from '../format/metadata.ts'
import { isLeafElement } from '../format/schema-element.ts'

/** A node of the schema as it is stored, before lists and maps are recognised. */
export interface StoredNode {
  readonly element: SchemaElement
  readonly path: readonly string[]
  readonly children: readonly StoredNode[]
  readonly optional: boolean
  readonly repeated: boolean
  /** This level and the repetition level both count the node itself. */
  readonly definitionLevel: number
  readonly repetitionLevel: number
  /** The definition level of the nearest repeated node, this one included. */
  readonly slotDefinitionLevel: number
  readonly leafIndex: number | undefined
  /** False for a group with no column below it, of which a file stores nothing. */
  readonly hasLeaves: boolean
}

type Levels = Pick<StoredNode, 'definitionLevel' | 'repetitionLevel' | 'slotDefinitionLevel'>

/** Rebuilds the tree from its pre-order list. */
export function storedTreeOf(elements: readonly SchemaElement[], limits: Limits): StoredNode {
  if (elements.length === 0) throw corrupt('The schema is empty')
  checkLimit(limits, 'schemaFields', elements.length - 1, "The schema's number of fields")
  let next = 1
  let numLeaves = 0

  const visit = (element: SchemaElement, path: readonly string[], above: Levels): StoredNode => {
    checkLimit(limits, 'schemaDepth', path.length, "The schema's depth")
    const isRoot = path.length === 0
    // Some writers leave REQUIRED out. It is the value 0, so other readers take a missing repetition for it.
    const repetition = isRoot ? 'REQUIRED' : (element.repetition ?? 'REQUIRED')
    const optional = repetition === 'OPTIONAL'
    const repeated = repetition === 'REPEATED'
    if (!optional && !repeated && repetition !== 'REQUIRED') {
      throw corrupt('The schema does not say whether a field is required, optional or repeated', { path })
    }
    const definitionLevel = above.definitionLevel + (optional || repeated ? 1 : 0)
    const levels: Levels = {
      definitionLevel,
      repetitionLevel: above.repetitionLevel + (repeated ? 1 : 0),
      slotDefinitionLevel: repeated ? definitionLevel : above.slotDefinitionLevel,
    }
    const leavesBefore = numLeaves
    const leafIndex = !isRoot && isLeafElement(element) ? numLeaves++ : undefined
    const children: StoredNode[] = []
    while (children.length < element.numChildren) {
      const child = elements[next++]
      if (!child) throw corrupt(`The schema ends inside a group of ${element.numChildren} fields`, { path })
      children.push(visit(child, [...path, child.name], levels))
    }
    return { element, path, children, optional, repeated, leafIndex, hasLeaves: numLeaves > leavesBefore, ...levels }
  }

  const root = visit(elements[0], [], { definitionLevel: 0, repetitionLevel: 0, slotDefinitionLevel: 0 })
  if (next < elements.length) throw corrupt(`The schema has ${elements.length - next} fields outside its root`)
  return root
}
