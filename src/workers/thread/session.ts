import { Link } from '../link.ts'
import type { DecodeSetup } from '../protocol.ts'
import type { WriterSetup } from '../writer-setup.ts'
import { DecodeStage } from './decode-stage.ts'
import type { Host } from './host.ts'

/** The first message says which stage of a pipeline the session is. All that it holds goes when the link closes. */
export function serveSession(port: MessagePort, host: Host): void {
  const scope = new AbortController()
  const stages = {
    ping() {},
    decode: (setup: DecodeSetup) => link.serve(new DecodeStage(link, setup, host, scope.signal)),
    write: async (setup: WriterSetup) => link.serve((await host.startWriter?.(setup, scope.signal)) ?? {}),
  }
  const link: Link = new Link(port, stages, error => scope.abort(error))
}
