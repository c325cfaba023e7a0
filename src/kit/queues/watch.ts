import type { EngineEvent } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import { clearInterval, clearTimeout, setInterval, setTimeout } from "../../util/real-time";
import { idOrTextHas } from "../../util/search";
import { SECOND } from "../../util/units";
import { getClock } from "../clock/operations";
import { messageInfo, nameOf, queueInfo } from "./inspect";
import { type Account, accountFor, accountsOf, candidatesFor, type Scope } from "../scope";
import type { QueueInfo, QueueName, ServerEvent, WatchOptions } from "./schemas";

type EventListener = (event: ServerEvent) => void;

/** Changes are gathered for this long, so that a busy server sends few events. */
const GATHER_MS = 200;
/** The clock is sent at least this often, which also shows that the stream is alive. */
const HEARTBEAT_MS = 5 * SECOND;
const ARRIVALS: EngineEvent["type"][] = ["sent", "moved", "dead-lettered"];
const DEPARTURES: EngineEvent["type"][] = ["deleted", "expired", "set-aside"];

/** Sends the present state and then what changes. It costs nothing while nothing does. Returns the way to stop. */
export function watch(scope: Scope, options: WatchOptions, emit: EventListener): () => void {
  const stopFollowing = onEventIn(scope, options, (event, account) => {
    const isWanted = options.changes ? !DEPARTURES.includes(event.type) : ARRIVALS.includes(event.type);
    if (!isWanted || !("message" in event)) return;
    const { queue, message } = event;
    const present = event.body ? undefined : queue.find(message.id);
    const body = event.body ?? (present && queue.read([present])[0]?.body);
    if (!body || message.state !== (options.state ?? message.state)) return;
    const data = messageInfo(scope, account, queue, { message, body });
    if (idOrTextHas(data, options.search)) emit({ type: "message", data });
  });
  const stopReporting = options.changes ? undefined : reportState(scope, emit);
  return () => {
    stopFollowing();
    stopReporting?.();
  };
}

/** The queue need not exist yet. Returns the way to stop. */
export function onEventIn(
  scope: Scope,
  input: WatchOptions,
  listener: (event: EngineEvent, account: Account) => unknown,
): () => void {
  // An unknown account or an ambiguous name is refused here, and not at someone's send.
  accountFor(scope, input);
  return scope.sandbox.engine.events.listen((event) => {
    const queue = [event.queue, "from" in event && event.from].find((one) => one && one.name === input.queue);
    if (!queue || (queue.region ?? input.region) !== (input.region ?? queue.region)) return;
    const account = candidatesFor(scope, input).find(({ queues }) => queues.id === queue.record.namespace);
    if (!account) return;
    listener(queue === event.queue ? event : ({ ...event, queue, type: "deleted" } as EngineEvent), account);
  });
}

function reportState(scope: Scope, emit: EventListener): () => void {
  const { engine, changed } = scope.sandbox;
  const { faults } = scope.kit;
  const { requestLog } = scope.kit.recorder;
  const touched = new Set<Queue>();
  const lastSent = new Map<string, string>();
  let lastLeadMs: number | undefined;
  let lastRequestId = 0;
  let timer: NodeJS.Timeout | undefined;
  let reporting = Promise.resolve();
  let isStopped = false;

  const look = (queues: Queue[]): [ServerEvent, fingerprint: unknown][] => {
    const clock = getClock(scope);
    const requests = requestLog.requests.after(lastRequestId);
    const seen: [ServerEvent, unknown][] = [
      [{ type: "clock", data: clock }, clock.frozen ? clock.now : clock.offsetMs],
      [{ type: "faults", data: faults.list() }, faults.list()],
    ];
    if (queues.length > 0 || (!lastSent.has("queues") && !engine.failure))
      seen.push([{ type: "queues", data: describe(scope, queues) }, 0]);
    if (requests.length > 0) seen.push([{ type: "requests", data: requests }, requests.at(-1)!.id]);
    return seen;
  };
  const report = async (): Promise<void> => {
    timer = undefined;
    await engine.whenReady();
    // At first, and when the clock has been set back, which gives every message other dates.
    if (lastLeadMs !== engine.clock.leadMs) for (const queue of engine.allQueues()) touched.add(queue);
    lastLeadMs = engine.clock.leadMs;
    const queues = engine.failure ? [] : [...touched];
    for (const queue of queues) touched.delete(queue);
    try {
      const seen = engine.failure ? look(queues) : await scope.context.whenStored(() => look(queues));
      for (const [event, fingerprint] of isStopped ? [] : seen) {
        const text = JSON.stringify(fingerprint);
        if (event.type === "queues" || lastSent.get(event.type) !== text) emit(event);
        lastSent.set(event.type, text);
        if (event.type === "requests") lastRequestId = fingerprint as number;
      }
    } catch (error) {
      // What was seen has not been stored, so it is looked at again.
      engine.report(error);
      for (const queue of queues) touched.add(queue);
    }
  };
  const reportSoon = (): void => {
    timer ??= setTimeout(() => void (reporting = reporting.then(report)), GATHER_MS).unref();
  };

  reporting = report();
  const heartbeat = setInterval(() => {
    lastSent.delete("clock");
    reportSoon();
  }, HEARTBEAT_MS).unref();
  const undos = [
    changed.listen(reportSoon),
    engine.events.listen((event) =>
      touched.add(event.queue).add(("from" in event && event.from) || event.queue),
    ),
  ];
  return () => {
    isStopped = true;
    clearTimeout(timer);
    clearInterval(heartbeat);
    for (const undo of undos) undo();
  };
}

/** Each is looked up afresh, since it may have been deleted, or deleted and made again. */
function describe(scope: Scope, queues: Queue[]): { changed: QueueInfo[]; deleted: QueueName[] } {
  const accounts = new Map(accountsOf(scope).map((account) => [account.queues.id, account]));
  const changed: QueueInfo[] = [];
  const deleted: QueueName[] = [];
  for (const queue of queues) {
    const account = accounts.get(queue.record.namespace);
    const present = account?.queues.get(queue.name, queue.region);
    if (present && present.region === queue.region) changed.push(queueInfo(scope, account!, present));
    else if (account) deleted.push(nameOf(account, queue));
  }
  return { changed, deleted };
}
