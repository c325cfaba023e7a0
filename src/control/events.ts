import type { EngineEvent } from "../engine/events";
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
  let told = queues;
  let lastRequestId = 0;
  let ticks = 0;
  let due: ServerEvent[] = [];
  let isLooking = false;
  let isStopped = false;

  const emitIfNew = (event: ServerEvent, essence: unknown): void => {
    const text = JSON.stringify(essence);
    if (sent.get(event.type) !== text) due.push(event);
    sent.set(event.type, text);
  };
  const emitQueues = (): void => {
    const present = new Map(
      listQueues(scope).map((queue) => [
        `${queue.protocol}/${queue.account}/${queue.name}/${queue.region}`,
        queue,
      ]),
    );
    const changed = [...present]
      .filter(([key, { revision }]) => queues?.get(key)?.revision !== revision)
      .map(([, queue]) => queue);
    const deleted = [...(queues ?? [])]
      .filter(([key]) => !present.has(key))
      .map(([, { protocol, account, name, region }]) => ({ protocol, account, name, region }));
    if (!queues || changed.length + deleted.length > 0)
      due.push({ type: "queues", data: { changed, deleted } });
    queues = present;
  };
  const look = (): void => {
    const clock = getClock(scope);
    emitIfNew({ type: "clock", data: clock }, [
      clock.frozen ? clock.now : clock.offsetMs,
      Math.floor(ticks++ / TICKS_PER_CLOCK),
    ]);
    const rules = faults.list();
    emitIfNew({ type: "faults", data: rules }, rules);
    if (!engine.failure && !(queues && engine.clock.hasDueAlarm)) emitQueues();
    const requests = journal.requests.after(lastRequestId);
    if (requests.length > 0) due.push({ type: "requests", data: requests });
    lastRequestId = requests.at(-1)?.id ?? lastRequestId;
  };
  const tick = async (): Promise<void> => {
    if (isLooking) return;
    isLooking = true;
    try {
      look();
      if (!engine.failure) await engine.written();
      if (!isStopped) due.forEach(emit);
    } catch (error) {
      // What was seen has not been stored, so the next look starts afresh.
      engine.report(error);
      sent.clear();
      queues = told;
    }
    told = queues;
    due = [];
    isLooking = false;
  };
  const onArrival = (event: EngineEvent): void => {
    if (event.type !== "sent" && event.type !== "moved" && event.type !== "dead-lettered") return;
    const { queue, message, body } = event;
    if (queue.name !== input.queue || (queue.region ?? input.region) !== (input.region ?? queue.region))
      return;
    const { dialect, queues: namespace } = shelfFor(scope, input);
    if (namespace.id === queue.record.namespace)
      emit({ type: "message", data: messageInfo(scope, dialect, queue, { message, body: body! }) });
  };

  // An unknown account is refused here, and not in the middle of someone's send.
  shelfFor(scope, input);
  const stopListening = engine.events.listen(onArrival);
  void tick();
  const timer = setInterval(() => void tick(), TICK_MS).unref();
  return () => {
    isStopped = true;
    clearInterval(timer);
    stopListening();
  };
}
