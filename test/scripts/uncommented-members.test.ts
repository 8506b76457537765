import { join } from 'node:path'
import { expect, test } from 'vitest'
import { uncommentedMembers } from '../../scripts/uncommented-members.mjs'
import { folderWith } from '../io/support/helpers.ts'

test('the comment check lists what an editor shows no comment for, and nothing else', () => {
  const folder = folderWith({
    'index.d.ts': `
      interface Base {
        /** Rows. */
        length: number
        bare: number
      }
      /** A list. */
      export declare class List implements Base {
        #private
        length: number
        /** Own. */
        bare: number
        get(): void
      }
      /** A type. */
      export type Type = { kind: 'decimal'; scale: number }
      export declare function undocumented(): void
      export {}`,
  })
  expect(uncommentedMembers([join(folder, 'index.d.ts')]).sort()).toEqual(
    ['Base.bare', 'List.get', 'Type.scale', 'undocumented'].map(name => `index.d.ts: ${name}`),
  )
})
