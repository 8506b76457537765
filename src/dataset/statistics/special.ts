// The door to the statistics of geometries and variants, which most files have none of.
export { coveredExtent, storedExtent } from './extent.ts'
export { shreddedColumns, shreddedStatistics } from './variant.ts'
