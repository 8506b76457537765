// Type-checked, never run: what a TypeScript user may rely on, and mistakes that the compiler must catch for them.
import type { Batch, ByteSource, Dataset, Field, Table, TimeUnit } from 'intarsia'
import { col, open, openSplit, ParquetError } from 'intarsia'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
/** `typeOf(value).is<T>(true)` compiles only for that very type, so `any` does not pass. */
declare function typeOf<Actual>(value: Actual): { is<Expected>(proof: Same<Actual, Expected>): void }

declare const dataset: Dataset
declare const batch: Batch

const vector = batch.column('x')
typeOf(vector.as('int8').values).is<Int8Array>(true)
typeOf(vector.as('uint64').values).is<BigUint64Array>(true)
typeOf(vector.as('float64').slice(1).values).is<Float64Array>(true)
typeOf(vector.as('time').values).is<Int32Array | BigInt64Array>(true)
typeOf(vector.as('string').data).is<Uint8Array>(true)
typeOf(vector.as('map').keys.as('dictionary').indices).is<Int32Array>(true)
typeOf(vector.as('list').child.as('struct').structOffsets).is<Int32Array | undefined>(true)
typeOf(vector.validity).is<Uint8Array | undefined>(true)
typeOf(vector.get(0)).is<unknown>(true)
if (vector.kind === 'date') typeOf(vector.values).is<Int32Array>(true)
if (vector.type.kind === 'decimal') typeOf(vector.type.scale).is<number>(true)
typeOf(vector.toArray()).is<unknown[]>(true)
typeOf(vector.as('timestamp').type.unit).is<TimeUnit>(true)
typeOf(vector.as('decimal').type.scale).is<number>(true)
typeOf(vector.as('struct').type.fields).is<readonly Field[]>(true)
typeOf(vector.as('string').get(0)).is<string | null>(true)
typeOf(vector.as('int32').toArray()).is<(number | null)[]>(true)
typeOf([...vector.as('boolean')]).is<(boolean | null)[]>(true)
// Value options choose among these.
typeOf(vector.as('int64').get(0)).is<bigint | number | string | null>(true)
typeOf(vector.as('binary').get(0)).is<Uint8Array | string | null>(true)
typeOf(vector.as('dictionary').get(0)).is<unknown>(true)
// @ts-expect-error Only times and timestamps have a unit.
vector.as('date').type.unit
// @ts-expect-error Not a kind.
vector.as('text')
// @ts-expect-error Buffers need the kind to be known.
vector.offsets

interface Order {
  id: bigint
}
declare const orders: Table<Order>
typeOf(orders.toRows()).is<Order[]>(true)
typeOf(orders.batches[0].toRows()).is<Order[]>(true)
typeOf(orders.toRows<{ id: string }>({ int64: 'string' })).is<{ id: string }[]>(true)
typeOf(batch.toRows()).is<Record<string, unknown>[]>(true)
typeOf(batch.toRows<Order>()).is<Order[]>(true)
orders satisfies Table
orders.batches[0] satisfies Batch

const scan = dataset.scan<{ id: bigint }>({
  columns: ['id', ['a.b', 'c']],
  where: col('tags')
    .key('os')
    .in(new Set([1n])),
})
typeOf(await scan.toRows({ maps: 'entries' })).is<{ id: bigint }[]>(true)
typeOf(await dataset.scan().toRows()).is<Record<string, unknown>[]>(true)
for await (const row of scan.rows()) typeOf(row.id).is<bigint>(true)
for await (const each of scan.run()) each satisfies Batch
for await (const each of scan.run()) typeOf(each.toRows()).is<{ id: bigint }[]>(true)
for await (const each of scan) typeOf(each.toRows()).is<{ id: bigint }[]>(true)
typeOf((await scan.toTable()).toRows()).is<{ id: bigint }[]>(true)
const typed = await open<Order>('orders.parquet')
typeOf((await typed.scan().toTable()).batches[0].toRows()).is<Order[]>(true)
typeOf(await typed.scan<{ total: number }>().toRows()).is<{ total: number }[]>(true)
typed satisfies Dataset
typeOf((await scan.toTable()).metrics.rowGroupsPruned).is<number>(true)
typeOf((await scan.estimate()).exact).is<boolean>(true)
typeOf((await scan.ordering())[0].path).is<readonly string[]>(true)
typeOf(await (await openSplit((await scan.splits())[0])).count()).is<number>(true)
// @ts-expect-error Not an option.
dataset.scan({ filter: 'id = 1' })
// @ts-expect-error Null is tested with isNull.
col('id').eq(null)
// @ts-expect-error Metrics are read-only.
scan.run().metrics.bytesRead = 0

const source: ByteSource = { byteLength: 8, read: async (_offset, length) => new Uint8Array(length) }
const schema: readonly Field[] = [{ name: 'id', type: { kind: 'int64' }, nullable: true }]
const opened = await open(['a.parquet', new URL('file:///b'), new Blob(), new ArrayBuffer(8), source], { schema })
typeOf((await opened.files[0].metadata()).root.children[0].leaf?.index).is<number | undefined>(true)
// @ts-expect-error Not a limit.
await open(source, { limits: { bytes: 1 } })

declare const error: unknown
if (error instanceof ParquetError) typeOf(error.location.rowGroup).is<number | undefined>(true)
