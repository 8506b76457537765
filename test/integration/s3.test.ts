import { inspect } from 'node:util'
import { AwsClient } from 'aws4fetch'
import { open } from 'intarsia'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { failureOf } from '../io/support/helpers.ts'
import { orders, ordersFile } from '../io/support/orders.ts'
import { countingDelta, countingIceberg, under } from '../tables/support/tables.ts'
import { startS3 } from './support/seaweed.ts'

const ROWS = orders(20_000)
const ODD_KEYS = ['a b+c.parquet', "é&=(1)'.parquet", '50%25?#.parquet', '[x]*.parquet']
const one = id => ordersFile(orders(1, id))
const idsAt = async (source, scan?) => (await (await open(source)).scan(scan).toRows()).map(row => row.id)
let store: Awaited<ReturnType<typeof startS3>>

beforeAll(async () => {
  store = await startS3('lake')
  await store.put({
    'orders.parquet': ordersFile(ROWS, { rowGroupRows: 5000 }),
    'sales.parquet/_SUCCESS': '',
    'sales.parquet/_temporary/0/part-0.parquet': one(99),
    'sales.parquet/year=2023/city=New%20York/part-0.parquet': one(1),
    'sales.parquet/year=2024/city=Oslo/000000_0': one(2),
    'sales.parquet/year=2024/city=Oslo/.000000_0.crc': 'crc',
    'sales.parquet/year=2024/city=Rome/part-0.parquet': one(3),
    'sales.parquet-old/part-0.parquet': one(98),
    ...Object.fromEntries(ODD_KEYS.map((key, i) => [`odd/${key}`, one(i)])),
    ...Object.fromEntries(Array.from({ length: 1050 }, (_, i) => [`many/n=${i % 3}/${1000 + i}.parquet`, one(i)])),
  })
  const { accessKeyId: ACCESS_KEY_ID, secretAccessKey: SECRET_ACCESS_KEY } = store.credentials
  const variables = { ENDPOINT_URL: store.endpoint, ENDPOINT_URL_S3: '', REGION: 'us-east-1', SESSION_TOKEN: '' }
  for (const [name, value] of Object.entries({ ...variables, ACCESS_KEY_ID, SECRET_ACCESS_KEY }))
    vi.stubEnv(`AWS_${name}`, value)
})
afterAll(() => store?.stop())

test('an object is read with nothing but the environment', async () => {
  expect(await (await open('s3://lake/orders.parquet')).scan().toRows({ maps: 'entries' })).toEqual(ROWS)
})

test('a presigned URL is read', async () => {
  const signer = new AwsClient({ ...store.credentials, service: 's3' })
  const { url } = await signer.sign(`${store.endpoint}/lake/orders.parquet`, { aws: { signQuery: true } })
  expect(await idsAt(url, { where: 'id = 7777' })).toEqual([7777])
})

test.each([
  ['sales.parquet', [1, 2, 3]],
  ['sales.parquet/', [1, 2, 3]],
  ['sales.parquet/year=202[4]', [2, 3]],
  ['sales.parquet/**/*.parquet', [1, 3]],
  ['sales*/part-?.parquet', [98]],
  ['odd', [2, 3, 0, 1]],
  ...ODD_KEYS.map((key, i) => [`odd/${key}`, [i]]),
])('s3://lake/%s', async (key, expected) => {
  expect(await idsAt(`s3://lake/${key}`)).toEqual(expected)
})

test('folders become columns, and rule files out before they are fetched', async () => {
  const spy = vi.fn(fetch)
  const dataset = await open('s3://lake/sales.parquet/', { fetch: spy })
  const rows = await dataset.scan({ columns: ['id', 'year', 'city'], where: "city <> 'Oslo'" }).toRows()
  expect(rows).toEqual([
    { id: 1, year: 2023, city: 'New York' },
    { id: 3, year: 2024, city: 'Rome' },
  ])
  expect(spy.mock.calls.join()).toContain('Rome')
  expect(spy.mock.calls.join()).not.toContain('Oslo')
})

test('a Delta and an Iceberg table are read by their logs', async () => {
  const { table, files } = countingDelta(4).checkpoint(2, { clean: true })
  const deletionVector = table.deletionVector([0])
  table.commit([{ remove: { path: 'part-3.parquet' } }, table.add('part-3.parquet', undefined, { deletionVector })])
  const dead = { 'data/dead.parquet': one(9) }
  await store.put({ ...under('a delta', files), ...under('iceberg', { ...countingIceberg(3).finish(), ...dead }) })
  expect(await idsAt('s3://lake/a delta')).toEqual([1, 2, 4])
  expect(await idsAt('s3://lake/iceberg/', { where: 'id > 1' })).toEqual([2, 3])
})

test('a listing of more than one page is complete', async () => {
  expect((await idsAt('s3://lake/many', { columns: ['id'] })).sort((a, b) => a - b)).toEqual([...Array(1050).keys()])
})

test('an object that is overwritten after opening is an error', async () => {
  await store.put({ 'moving.parquet': ordersFile(ROWS) })
  const dataset = await open('s3://lake/moving.parquet')
  await store.put({ 'moving.parquet': ordersFile(ROWS.toReversed()) })
  expect((await failureOf(dataset.scan().toRows())).reason).toMatch(/has changed/)
})

test.each([
  ['s3://lake/missing.parquet', undefined, /404 NoSuchKey/],
  ['s3://pond/a.parquet', undefined, /404 NoSuch/],
  ['s3://lake/missing/', undefined, /No Parquet files/],
  ['s3://lake/orders.parquet', null, /403.*unsigned/],
  [
    's3://lake/orders.parquet',
    { accessKeyId: 'test-access-key', secretAccessKey: 'test-wrong' },
    /SignatureDoesNotMatch/,
  ],
])('%s with credentials %j is refused', async (source, credentials, reason) => {
  const error = await failureOf(open(source, { s3: { credentials } }))
  expect(error.code).toBe('IO')
  expect(error.reason).toMatch(reason)
  expect(inspect(error, { depth: null })).not.toMatch(/test-(access|secret|wrong)/)
})
