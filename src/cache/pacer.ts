import { RunScope } from '../scan/run-scope.ts'

/** Gives a function to await between synchronous steps. It lets the event loop run as often as a scan does. */
export function pacer(): () => Promise<void> {
  const scope = new RunScope(undefined)
  scope.begin()
  return () => scope.yieldIfBusy()
}
