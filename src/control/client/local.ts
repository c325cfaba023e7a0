import { Hold, processBudget } from "../../engine/budget";
import { deferred } from "../../support/deferred";
import { inTurns } from "../../support/pace";
import { nextTurn } from "../../support/real-time";
import { internalWire, Passage } from "../../realm/passage";
import { toControlError } from "../failures";
import { type ControlledServer, hasStopped, type Scope } from "../operations/scope";
import { InputReader } from "../parsing/input-reader";
import type { Transport } from "./transport";

const IN_PROCESS = internalWire("");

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
  const scopeOf = async (): Promise<Scope> => {
    const server = await loadServer();
    // A loop of calls must not starve the sockets that it is waiting on.
    await nextTurn();
    if (server.realms.main.closing.isHeld) throw hasStopped();
    const realm = server.realms.find(sandboxId);
    return { ...server, realm, origin, passage: new Passage(realm, IN_PROCESS) };
  };
  return {
    async call(name, input) {
      const hold = new Hold(processBudget.inFlight);
      let scope: Scope | undefined;
      try {
        // Before any wait, since the caller may go on to change its objects.
        const json = stringifyWithin(hold, input);
        const { perform } = await import("../operations/table");
        scope = await scopeOf();
        const copy = await inTurns(new InputReader([json].values(), hold, false).readAll());
        return JSON.parse(await perform(scope, name, copy)) as never;
      } catch (error) {
        throw toControlError(error);
      } finally {
        hold.release();
        scope?.passage.hold.release();
      }
    },
    async *export() {
      const { beginExport } = await import("../operations/table");
      const scope = await scopeOf();
      try {
        for await (const record of await beginExport(scope, {}))
          yield JSON.parse(JSON.stringify(record)) as never;
      } catch (error) {
        throw toControlError(error);
      } finally {
        scope.passage.hold.release();
      }
    },
    async watch(options, listener) {
      const { watch } = await import("../watch");
      const scope = await scopeOf();
      scope.passage.hold.release();
      const { promise: ended, resolve } = deferred();
      // In a step of its own, so that an error of the listener is its owner's to see.
      const stopWatching = watch(scope, options, (event) => void Promise.resolve(event).then(listener));
      const stopWaiting = scope.realm.closing.listen(stop);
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
