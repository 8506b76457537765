// Tasks that run in a page. The files are in memory before the clock starts.
const bytesOf = async path => new Uint8Array(await (await fetch(`/file/${encodeURIComponent(path)}`)).arrayBuffer())

export async function intarsia({ files }) {
  const { toTable } = await import('./intarsia.mjs')
  return toTable({ file: await Promise.all(files.map(bytesOf)) })
}

export async function parquetWasm({ files, binary }) {
  const { initSync, readParquet } = await import('parquet-wasm/esm')
  const [{ tableFromIPC }, { digestArrowTables }] = await Promise.all([import('apache-arrow'), import('./arrow.mjs')])
  const contents = await Promise.all(files.map(bytesOf))
  initSync({ module: await WebAssembly.compile(await bytesOf(binary)) })
  return {
    run: () => contents.map(bytes => tableFromIPC(readParquet(bytes, { batchSize: 65_536 }).intoIPCStream())),
    digest: digestArrowTables,
  }
}
