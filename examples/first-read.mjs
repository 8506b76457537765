// node first-read.mjs SOURCE ROWS: prints what a new process pays for the import and for its first read.
const [source, rows] = process.argv.slice(2)

const started = performance.now()
const { open } = await import('intarsia')
const imported = performance.now()
await (await open(source)).scan({ limit: Number(rows) }).toTable()
console.log(JSON.stringify({ importMs: imported - started, readMs: performance.now() - imported }))
