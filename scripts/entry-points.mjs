/** The sources of the entry points under `exports` in package.json, by the name of their output. The main one is first. */
export const PUBLIC_ENTRIES = {
  index: 'src/index.ts',
  arrow: 'src/arrow/index.ts',
  geo: 'src/geo/index.ts',
  shuffle: 'src/shuffle/index.node.ts',
  bullmq: 'src/bullmq/index.ts',
}
