// Has glibc reuse the memory of freed results. It would else return that to the system, and each 4 KiB of the next
// result would be a page fault, which takes longer than decoding them.

/** glibc maps each large block on its own. Freeing one of up to 32 MiB makes it take smaller ones from its heap. */
const LARGEST_MAPPED_BYTES = 2 ** 25 - 2 ** 16
/** The output between two guards. Programs that read less than this are left as they are. */
const GUARD_SPACING = 2 ** 23
/** Too large for the gaps between results, so that a guard lands at the end of a growing heap. */
const GUARD_BYTES = 2 ** 17
const MAX_GUARDS = 32
const IDLE_MS = 10_000

/** Blocks that are held among the results, oldest first. glibc shrinks its heap only down to the last block in use. */
const guards: ArrayBuffer[] = []
let bytesToGo = GUARD_SPACING
let idleTimer: ReturnType<typeof setTimeout> | undefined

/** Counts the bytes of a new result, and places a guard when it is due. */
export function countOutput(bytes: number): void {
  bytesToGo -= bytes
  if (bytesToGo > 0 || process.platform !== 'linux') return
  bytesToGo = GUARD_SPACING
  // Never touched, so it takes addresses and no memory until the next collection frees it.
  if (!idleTimer) new ArrayBuffer(LARGEST_MAPPED_BYTES)
  if (guards.push(Buffer.allocUnsafeSlow(GUARD_BYTES).buffer) > MAX_GUARDS) freeGuards(1)
  clearTimeout(idleTimer)
  idleTimer = setTimeout(freeGuards, IDLE_MS, MAX_GUARDS)
  idleTimer.unref?.()
}

/**
 * Frees the oldest guards at once, by a transfer to a closed port. Left to the collector, they would pile up in a long
 * stream and break up the heap, and an idle process might never free them.
 */
function freeGuards(count: number): void {
  const oldest = guards.splice(0, count)
  // jsdom hides this global.
  if (typeof MessageChannel === 'undefined') return
  const { port1 } = new MessageChannel()
  port1.close()
  port1.postMessage(null, oldest)
}
