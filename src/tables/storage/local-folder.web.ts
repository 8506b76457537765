import { ParquetError } from '../../common/errors.ts'
import type { Limits } from '../../common/limits.ts'
import type { Folder } from './folder.ts'

export function localFolder(location: string, _limits: Limits): Folder {
  throw new ParquetError('UNSUPPORTED', 'There is no file system here; give a full URL', { file: location })
}
