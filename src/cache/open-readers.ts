// Readers that outlive a scan. A new reader would have to walk through its row group from the start.
import type { Partition, PartitionAccess, PartitionReader, Refinement, RunContext } from '../scan/provider.ts'

/** Serves a series of scans with one filter. They run one at a time, and each starts after the last row of the one before. */
export class OpenReaders {
  readonly #context: RunContext
  /** In the order in which the partitions were opened. */
  readonly #open = new Map<Partition, { readonly shared: PartitionAccess; close(): void }>()

  /** The readers count in `context`, and not in the scans that use them. */
  constructor(context: RunContext) {
    this.#context = context
  }

  /** Stands in for `partition.open`. Closing the result does nothing. */
  readonly open = (partition: Partition): PartitionAccess => {
    const known = this.#open.get(partition)
    if (known) return known.shared
    const access = partition.open(this.#context)
    const readers = new Map<string, PartitionReader>()
    let refinement: Promise<Refinement> | undefined
    const close = (): void => {
      if (this.#open.get(partition)?.shared !== shared) return
      this.#open.delete(partition)
      access.close()
    }
    const shared: PartitionAccess = {
      refine(filter, fields) {
        refinement ??= access.refine(filter, fields)
        return refinement
      },
      reader(fields, options) {
        const key = JSON.stringify([fields, options])
        const reader = readers.get(key) ?? access.reader(fields, options)
        readers.set(key, reader)
        return {
          takesMask: reader.takesMask,
          expect: ranges => reader.expect(ranges),
          boundary: reader.boundary?.bind(reader),
          read: (ranges, maxBytes, mask) =>
            reader.read(ranges, maxBytes, mask).catch(error => {
              // A scan that has met a false index opens the partition again, and needs new readers.
              close()
              throw error
            }),
        }
      },
      close() {},
    }
    this.#open.set(partition, { shared, close })
    return shared
  }

  /** Closes the readers of all but the last `keep` partitions. */
  close(keep = 0): void {
    for (const { close } of this.#open.values()) if (this.#open.size > keep) close()
  }
}
