import type { ArrivalListener } from "../engine/queue";
import { clearInterval, setInterval } from "../support/real-time";
import { getClock } from "./operations/clock";
import { listQueues, messageInfo } from "./operations/inspect";
import { type QueueInput, type Scope, shelfFor } from "./operations/scope";
import type { QueueInfo, ServerEvent } from "./types";

const TICK_MS = 200;
/** The clock is sent at least this often, which also shows that the stream is alive. */
const TICKS_PER_CLOCK = 25;

/**
 * Sends the present state and then what changes. It looks at intervals rather than being told, so that
 * requests pay nothing for it. With a `queue`, each message that arrives there is sent too.
 * Returns the way to stop.
 */
export function watch(
  scope: Scope,
  input: Partial<QueueInput>,
  emit: (event: ServerEvent) => void,
): () => void {
  const { engine, faults, journal } = scope.realm;
  const sent = new Map<string, string>();
  let queues: Map<string, QueueInfo> | undefined;
  let lastRequestId = 0;
  let ticks = 0;

  const emitIfNew = (event: ServerEvent, essence: unknown): void => {
    const text = JSON.stringify(essence);
    if (sent.get(event.type) !== text) emit(event);
    sent.set(event.type, text);
  };
  const emitQueues = (): void => {
    const present = new Map(
      listQueues(scope).map((queue) => [`${queue.protocol}/${queue.account}/${queue.name}`, queue]),
    );
    const changed = [...present]
      .filter(([key, { revision }]) => queues?.get(key)?.revision !== revision)
      .map(([, queue]) => queue);
    const deleted = [...(queues ?? [])]
      .filter(([key]) => !present.has(key))
      .map(([, { protocol, account, name }]) => ({ protocol, account, name }));
    if (!queues || changed.length + deleted.length > 0) emit({ type: "queues", data: { changed, deleted } });
    queues = present;
  };
  const tick = (): void => {
    const clock = getClock(scope);
    emitIfNew({ type: "clock", data: clock }, [
      clock.frozen ? clock.now : clock.offsetMs,
      Math.floor(ticks++ / TICKS_PER_CLOCK),
    ]);
    const rules = faults.list();
    emitIfNew({ type: "faults", data: rules }, rules);
    if (!engine.failure && !(queues && engine.clock.hasDueAlarm)) emitQueues();
    const requests = journal.after(lastRequestId);
    if (requests.length > 0) emit({ type: "requests", data: requests });
    lastRequestId = requests.at(-1)?.id ?? lastRequestId;
  };
  const onArrival: ArrivalListener = (queue, delivery) => {
    if (queue.name !== input.queue) return;
    const { dialect, queues: namespace } = shelfFor(scope, input);
    if (namespace.get(queue.name) === queue)
      emit({ type: "message", data: messageInfo(dialect, queue, delivery) });
  };

  // An unknown account is refused here, and not in the middle of someone's send.
  shelfFor(scope, input);
  if (input.queue !== undefined) engine.arrivalListeners.add(onArrival);
  tick();
  const timer = setInterval(tick, TICK_MS).unref();
  return () => {
    clearInterval(timer);
    engine.arrivalListeners.delete(onArrival);
  };
}
