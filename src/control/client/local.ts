import { Hold, processBudget } from "../../engine/budget";
import { deferred } from "../../support/deferred";
import { nextTurn } from "../../support/real-time";
import { ControlError } from "../errors";
import type { ControlledServer, Scope } from "../operations/scope";
import { asUnavailable } from "../operations/when-stored";
import { InputReader } from "../parsing/input-reader";
import type { Transport } from "./transport";

/** Text of up to two bytes a character, and its punctuation. */
const textBytesOf = (value: unknown): number => (typeof value === "string" ? value.length * 2 : 0) + 8;

/** An input that refers to one list many times can be far larger as text, so it is paid for as it grows. */
function stringifyWithin(hold: Hold, input: unknown): string {
  return JSON.stringify(input, (key, value: unknown) => {
    hold.take(textBytesOf(key) + textBytesOf(value));
    return value;
  });
}

/** Goes through JSON both ways, so that it behaves as HTTP does. The operations load on first use. */
export function localTransport(
  loadServer: () => Promise<ControlledServer>,
  origin: string,
  sandboxId?: string,
): Transport {
  const scopeOf = async (hold = new Hold(processBudget.inFlight)): Promise<Scope> => {
    const server = await loadServer();
    // A loop of calls must not starve the sockets that it is waiting on.
    await nextTurn();
    if (server.realms.main.isClosing) throw new ControlError("Unavailable", "The emulator has stopped.");
    const realm = server.realms.find(sandboxId);
    return { ...server, realm, origin, hold, isAbandoned: () => realm.isClosing };
  };
  return {
    async call(name, input) {
      const hold = new Hold(processBudget.inFlight);
      try {
        // Before any wait, since the caller may go on to change its objects.
        const json = stringifyWithin(hold, input);
        const { perform } = await import("../operations/table");
        const scope = await scopeOf(hold);
        const copy = new InputReader([json].values(), hold, false).readAll();
        return JSON.parse(await perform(scope, name, copy)) as never;
      } catch (error) {
        throw asUnavailable(error);
      } finally {
        hold.release();
      }
    },
    async *export() {
      const { beginExport } = await import("../operations/table");
      const scope = await scopeOf();
      try {
        for await (const record of await beginExport(scope, {}))
          yield JSON.parse(JSON.stringify(record)) as never;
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
