// Charges each sample of a V8 CPU profile to a stage of the reader.

export const STAGES = ['Decompression', 'Levels', 'Values', 'Pages', 'Copying', 'I/O', 'JavaScript', 'GC']

/** A kernel's name starts with the path of its source file. Those that match nothing walk pages and manage memory. */
const KERNEL_STAGES = [
  [/\/codecs\//, 'Decompression'],
  [/\/levels\//, 'Levels'],
  [/\/encodings\/|\/bits\/|values\/|decoders\/|dictionary\//, 'Values'],
]

const CODEC = { name: 'a codec', stage: 'Decompression' }

function kernelPlace(name) {
  // The other modules of a plain read are codecs.
  if (!name.includes('/')) return CODEC
  return { name: name.split('/').at(-1), stage: KERNEL_STAGES.find(([pattern]) => pattern.test(name))?.[1] ?? 'Pages' }
}

function placeOf({ callFrame: { functionName: name, url }, children = [] }, nodesById) {
  if (name.startsWith('js-to-wasm')) {
    // During memory.copy and memory.fill, the profiler sees only the wrapper through which JavaScript called.
    const isCodec = children.some(id => placeOf(nodesById.get(id), nodesById).name === CODEC.name)
    return isCodec ? CODEC : { name: 'memory.copy', stage: 'Copying' }
  }
  if (url.startsWith('wasm://') && !name.startsWith('wasm-to-js')) return kernelPlace(name)
  if (name === '(garbage collector)') return { name, stage: 'GC' }
  if (name === 'typedArrayCopy' || name === 'copyOut') return { name, stage: 'Copying' }
  if (url === 'node:zlib' || name === 'writeSync') return { name, stage: 'Decompression' }
  const isSystemCall = url === '' && /^(read|open|close|f?stat|\(idle\))$/.test(name)
  return { name: name || '(anonymous)', stage: isSystemCall || /^node:.*fs/.test(url) ? 'I/O' : 'JavaScript' }
}

/** Milliseconds by stage, and by function with the costliest first. */
export function splitProfile({ nodes, samples, timeDeltas }) {
  const nodesById = new Map(nodes.map(node => [node.id, node]))
  const places = new Map(nodes.map(node => [node.id, placeOf(node, nodesById)]))
  const stages = Object.fromEntries(STAGES.map(stage => [stage, 0]))
  const functions = new Map()
  // The first interval is the profiler's own start.
  for (let index = 1; index < samples.length; index++) {
    const { name, stage } = places.get(samples[index])
    stages[stage] += timeDeltas[index] / 1000
    functions.set(name, (functions.get(name) ?? 0) + timeDeltas[index] / 1000)
  }
  return { stages, functions: [...functions].sort(([, a], [, b]) => b - a) }
}
