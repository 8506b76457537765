// `knip` finds exports that nothing imports. `knip --production` finds code that only tests call.
const production = process.argv.includes('--production')

export default {
  // A pattern that ends in ! also counts in production.
  entry: [
    'src/{index,worker.node,worker.web}.ts!',
    'src/{arrow,geo,bullmq}/index.ts!',
    'src/shuffle/index.node.ts!',
    'src/cli/main.ts!',
    'src/viewer/{page,worker}/main.ts!',
    'src/kernels/assembly/*/index.ts!',
    'test/**/*.{ts,mts,mjs}',
    '{bench,fixtures,scripts}/**/*.mjs',
  ],
  project: ['src/**/*.ts!'],
  // A type in an exported signature has to be exported for the declarations' sake.
  ignoreExportsUsedInFile: production || { interface: true, type: true },
  include: ['files', 'exports', 'types', 'duplicates'],
}
