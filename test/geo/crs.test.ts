import { join } from 'node:path'
import { expect, test } from 'vitest'
import { open } from '../../src/index.ts'
import { newCache, newFolder } from '../cache/support.ts'
import { HOSTILE, RAW_CONTROL, workspace } from '../cli/support.ts'
import { column, writeParquet } from '../support/writer.ts'

const ORIGIN = Uint8Array.of(1, 1, ...new Uint8Array(19))
const fileIn = crs =>
  writeParquet(
    [column('g', { element: { type: 'BYTE_ARRAY', logical: { GEOMETRY: { crs } } }, order: null })],
    [{ g: ORIGIN }],
  )
const PROJJSON = '{"$schema": "projjson", "name": "Conus Albers", "base_crs": {"name": "NAD83"}}'
const { output, write } = workspace()

test('a mismatch between files names both systems', async () => {
  const scan = (await open([fileIn('EPSG:3857'), fileIn(PROJJSON)])).scan()
  await expect(scan.toRows()).rejects.toThrow(/geometry\(Conus Albers\) in .* but geometry\(EPSG:3857\)/)
})

test('a saved table in another system is not the schema that was asked for', async () => {
  const path = join(newFolder(), 'saved')
  await (await newCache().import((await open(fileIn('OGC:CRS84'))).scan())).save(path)
  const loadAs = async crs => newCache().load(path, { schema: (await open(fileIn(crs))).schema })
  await expect(loadAs('EPSG:3857')).rejects.toMatchObject({ code: 'BAD_QUERY' })
  expect((await loadAs(undefined)).numRows).toBe(1)
})

test('the command line shows the system, as text', async () => {
  write('albers.parquet', fileIn(PROJJSON))
  expect(await output('schema albers.parquet')).toBe('g  geometry(Conus Albers)\n')
  expect(JSON.parse(await output('schema albers.parquet --json')).fields[0].crs).toBe(PROJJSON)
  write('hostile.parquet', fileIn(HOSTILE))
  for (const command of ['schema', 'cat -f table']) {
    const text = await output(`${command} hostile.parquet`)
    expect(text).toContain('geometry(a\\u001b')
    expect(text).not.toMatch(RAW_CONTROL)
  }
})
