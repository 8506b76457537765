// The build gives this module, and what it imports, a private copy of apache-arrow: see scripts/private-arrow.mjs.
export { toIPC } from '../../arrow/ipc-output.ts'
export { shuffle } from '../../shuffle/index.node.ts'
