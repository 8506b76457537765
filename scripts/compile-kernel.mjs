const FLAGS = ['-O3', '--noAssert', '--runtime', 'stub', '--enable', 'simd', '--use', 'abort=']

/** Compiles the AssemblyScript whose entry point is `folder`/index.ts into the file `binary`. */
export async function compileKernel(folder, binary, moreFlags = []) {
  const { default: asc } = await import('assemblyscript/asc')
  const { error } = await asc.main([`${folder}/index.ts`, '-o', binary, ...FLAGS, ...moreFlags], {
    stderr: process.stderr,
  })
  if (error) throw error
}
