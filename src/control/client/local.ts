import { Hold, processBudget } from "../../engine/budget";
import { deferred } from "../../support/deferred";
import { nextTurn } from "../../support/real-time";
import { ControlError } from "../errors";
import type { ControlledServer, Scope } from "../operations/scope";
import type { Transport } from "./transport";

/** Goes through JSON both ways, so that it behaves as HTTP does. The operations load on first use. */
export function localTransport(
  loadServer: () => Promise<ControlledServer>,
  origin: string,
  sandboxId?: string,
): Transport {
  const scopeOf = async (): Promise<Scope> => {
    const server = await loadServer();
    // A loop of calls must not starve the sockets that it is waiting on.
    await nextTurn();
    if (server.realms.main.isClosing) throw new ControlError("Unavailable", "The emulator has stopped.");
    const realm = server.realms.find(sandboxId);
    const hold = new Hold(processBudget.inFlight);
    return { ...server, realm, origin, hold, isAbandoned: () => realm.isClosing };
  };
  return {
    async call(name, input) {
      const copy: unknown = JSON.parse(JSON.stringify(input));
      const { perform } = await import("../operations/table");
      const scope = await scopeOf();
      try {
        return JSON.parse(await perform(scope, name, copy)) as never;
      } finally {
        scope.hold.release();
      }
    },
    async watch(options, listener) {
      const { watch } = await import("../events");
      const scope = await scopeOf();
      const { promise: ended, resolve } = deferred();
      // Not at once: an event may come from the middle of an engine step, which a listener must not break.
      const stopWatching = watch(scope, options, (event) => void Promise.resolve(event).then(listener));
      const stopWaiting = scope.realm.onClosing(stop);
      function stop(): void {
        stopWatching();
        stopWaiting();
        resolve();
      }
      return { stop, ended };
    },
    inSandbox: (id) => localTransport(loadServer, origin, id),
  };
}
