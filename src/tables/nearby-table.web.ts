import type { ResolvedFile } from '../io/resolve.ts'

/** Only a folder on disk is looked around. */
export function warnOfNearbyTable(_location: string | URL, _files: readonly ResolvedFile[]): Promise<void> | void {}
