import { MemoryReservation, processBudget } from "../engine/budget";
import { deferred } from "../util/deferred";
import { inSlices } from "../util/slices";
import { nextLoopTurn } from "../util/real-time";
import { internalConnection } from "../sandbox/connection";
import { RequestContext } from "../sandbox/request-context";
import { toControlError } from "../api/errors";
import { type ControlledServer, hasStopped, type Scope, scopeFor } from "../kit/scope";
import { InputReader } from "../kit/seeds/parsing/input-reader";
import type { OperationName } from "../api/routes";
import { Kit } from "../kit/kit";
import type { Transport } from "./transport";
import { callFromAnyProcess } from "./workers/process";

/** These wait for the workers, so the scheduler must not wait for them. */
const WAITS: OperationName[] = [
  "settle",
  "waitForMessage",
  "waitUntilDrained",
  "runClock",
  "beginStep",
  "waitForOrder",
  "sleepWorker",
  "waitForTimer",
];
const IN_PROCESS = internalConnection("");

/** Text of up to two bytes a character, and its punctuation. */
const textBytesOf = (value: unknown): number => (typeof value === "string" ? value.length * 2 : 0) + 8;

/** An input that refers to one list many times can be far larger as text, so memory is reserved as it grows. */
function stringifyWithin(memory: MemoryReservation, input: unknown): string {
  return JSON.stringify(input, (key, value: unknown) => {
    memory.take(textBytesOf(key) + textBytesOf(value));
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
    await nextLoopTurn();
    if (server.sandboxes.main.closing.isLatched) throw hasStopped();
    const sandbox = server.sandboxes.find(sandboxId);
    return scopeFor(server, new RequestContext(sandbox, IN_PROCESS), origin);
  };
  const transport: Transport = {
    async call(name, input) {
      const memory = new MemoryReservation(processBudget.inFlight);
      let scope: Scope | undefined;
      try {
        // Before any wait, since the caller may go on to change its objects.
        const json = stringifyWithin(memory, input);
        const { perform } = await import("../api/operations");
        scope = await scopeOf();
        const copy = await inSlices(new InputReader([json].values(), memory, false).readAll());
        return JSON.parse(await perform(scope, name, copy)) as never;
      } catch (error) {
        throw toControlError(error);
      } finally {
        memory.release();
        scope?.context.memory.release();
      }
    },
    async *export() {
      const { beginExport } = await import("../api/operations");
      const scope = await scopeOf();
      try {
        for await (const record of await beginExport(scope, {}))
          yield JSON.parse(JSON.stringify(record)) as never;
      } catch (error) {
        throw toControlError(error);
      } finally {
        scope.context.memory.release();
      }
    },
    async watch(options, listener) {
      const { watch } = await import("../kit/queues/watch");
      const scope = await scopeOf();
      scope.context.memory.release();
      const { promise: ended, resolve } = deferred();
      // Deferred, so that an error thrown by the listener does not fail the request that caused the event.
      const stopWatching = watch(scope, options, (event) => void Promise.resolve(event).then(listener));
      const stopWaiting = scope.sandbox.closing.listen(stop);
      function stop(): void {
        stopWatching();
        stopWaiting();
        resolve();
      }
      return { stop, ended };
    },
    async useProbe(probe) {
      const { poolOf } = await import("../kit/workers/operations");
      const { scheduler } = poolOf(Kit.of((await loadServer()).sandboxes.find(sandboxId)));
      scheduler.patience.probe = probe;
      probe.onChange = () => scheduler.wake();
    },
    inSandbox: (id) => localTransport(loadServer, origin, id),
  };
  return {
    ...transport,
    call: (name, input) => callFromAnyProcess(() => transport.call(name, input), WAITS.includes(name)),
    watch: (options, listener) => callFromAnyProcess(() => transport.watch(options, listener), false),
  };
}
