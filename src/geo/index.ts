// The entry point `intarsia/geo`.
export { type Feature, type FeatureOptions, toFeatures } from './features.ts'
export { type Geometry, type Position, toGeoJSON } from './geojson.ts'
export type { GeometryEncoding } from './native.ts'
