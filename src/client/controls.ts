import { millisecondsIn } from "../util/control-error";
import type {
  Finding,
  Trace,
  TraceGap,
  RequestInfo,
  Transactions,
  EventCounts,
  RequestFilter,
} from "../kit/history/schemas";
import { messageOf } from "../util/errors";
import type { Duration } from "../util/duration";
import type { FaultInfo } from "../kit/faults/schemas";
import { collectExport } from "../kit/seeds/export-records";
import type { ExportedSeed, Seed, SeedOptions, SeedResult } from "../kit/seeds/schemas";
import type { ClockInfo, ClockMove, NextEvent } from "../kit/clock/schemas";
import type { QueueInfo, QueueLocation, ServerEvent, WatchOptions, Watcher } from "../kit/queues/schemas";
import type { UrlSource } from "../kit/queues/url";
import type { FaultRule } from "./fault-rule";
import { QueueHandle } from "./queue-handle";
import { type FakeTimers, TimedRun } from "./timed-run";
import type { Transport } from "./transport";

export interface RunOptions {
  /** `jest` or `vi`, with fake timers on. They are then moved in step with message time. */
  timers?: FakeTimers;
  /** How long to wait, in real time, for a worker that has gone silent. */
  patience?: Duration;
}

/** Message time. Signatures, tokens and sockets stay on real time. */
export interface ClockControls {
  get(): Promise<ClockInfo>;
  /** Resolves once all that fell due has happened. A number is milliseconds. */
  advance(duration: Duration): Promise<ClockMove>;
  /** Moves from event to event, and at each lets the workers react. Resolves with what happened. */
  run(duration: Duration, options?: RunOptions): Promise<EventCounts>;
  /** What will happen next, if anything. It moves nothing. */
  next(): Promise<NextEvent | undefined>;
  /** To when a message next appears or expires. It rejects if none will. */
  advanceToNext(): Promise<ClockMove>;
  freeze(): Promise<ClockInfo>;
  resume(): Promise<ClockInfo>;
  /** Messages stay, with what is left of their delays, leases and times to live. */
  toRealTime(): Promise<ClockInfo>;
}

export interface FaultControls {
  add<Operation extends string, Code extends string, Name extends string>(
    rule: FaultRule<Operation, Code, Name>,
  ): Promise<FaultInfo>;
  list(): Promise<FaultInfo[]>;
  remove(id: string): Promise<void>;
  clear(): Promise<void>;
}

/** `complete` is false if there may have been more, and `gaps` says why, and where history begins. */
export type TraceList = Trace[] & { complete: boolean; gaps: TraceGap[] };

export interface Controls {
  clock: ClockControls;
  faults: FaultControls;
  queue(name: string, location?: QueueLocation): QueueHandle;
  queues(): Promise<QueueInfo[]>;
  /** The last 1,000, or with `refused` the last 1,000 refusals. Oldest first. */
  requests(filter?: RequestFilter): Promise<RequestInfo[]>;
  transactions(): Promise<Transactions>;
  /** The history of each message with this id or text, oldest first. Of more than `limit`, the newest. */
  trace(idOrText?: string, options?: { limit?: number }): Promise<TraceList>;
  /** What the history shows to be wrong with the consumers. */
  findings(): Promise<Finding[]>;
  /** The findings and stories that a failed test prints, if any. It never rejects, so as not to hide that. */
  postmortem(): Promise<string | undefined>;
  /** Takes a seed, or the path of a JSON or YAML file. Nothing changes unless all of it is valid. */
  seed(seed: Seed | string, options?: SeedOptions): Promise<SeedResult>;
  /** Everything, in the seed format. */
  export(options?: { onProgress?: (messages: number) => void }): Promise<ExportedSeed>;
  /** Removes all queues, fault rules and logs, and sets the clock right. Sandboxes have their own. */
  reset(): Promise<void>;
  /** Reports the present state, and then each change. */
  watch(listener: (event: ServerEvent) => void, options?: WatchOptions): Promise<Watcher>;
}

const withUnit = (duration: Duration): string => (typeof duration === "number" ? `${duration}ms` : duration);
const ifAny = (duration: Duration | undefined): string | undefined =>
  duration === undefined ? undefined : withUnit(duration);

export function controlsOver(transport: Transport, urlSource: UrlSource): Controls {
  return {
    clock: {
      get: () => transport.call("getClock", {}),
      advance: (duration) => transport.call("advanceClock", { duration: withUnit(duration) }),
      run: (duration, options = {}) => runClock(transport, duration, options),
      next: async () => (await transport.call("getNextEvent", {})).next,
      advanceToNext: () => transport.call("advanceToNextEvent", {}),
      freeze: () => transport.call("freezeClock", {}),
      resume: () => transport.call("resumeClock", {}),
      toRealTime: () => transport.call("returnToRealTime", {}),
    },
    faults: {
      add: (rule) =>
        transport.call("addFault", {
          ...rule,
          latency: ifAny(rule.latency),
          during: ifAny(rule.during),
        }),
      list: () => transport.call("listFaults", {}),
      remove: async (id) => void (await transport.call("removeFault", { id })),
      clear: async () => void (await transport.call("clearFaults", {})),
    },
    queue: (name, location = {}) => new QueueHandle(transport, urlSource, name, location),
    queues: () => transport.call("listQueues", {}),
    requests: (filter = {}) => transport.call("listRequests", filter),
    transactions: () => transport.call("getTransactions", {}),
    async trace(search, options) {
      const { messages, complete, gaps } = await transport.call("trace", { ...options, search });
      // Not enumerable, so that the result equals a plain list.
      return Object.defineProperties(messages as TraceList, {
        complete: { value: complete },
        gaps: { value: gaps },
      });
    },
    findings: () => transport.call("getFindings", {}),
    postmortem: () =>
      transport.call("getPostmortem", {}).then(
        ({ text }) => text,
        (error) => `The emulator cannot tell what happened: ${messageOf(error)}`,
      ),
    seed: (seed, options) => applySeed(transport, seed, options),
    export: (options) => collectExport(transport.export(), options?.onProgress),
    reset: async () => void (await transport.call("reset", {})),
    watch: (listener, options = {}) => transport.watch(options, listener),
  };
}

async function runClock(
  transport: Transport,
  duration: Duration,
  { timers, patience }: RunOptions,
): Promise<EventCounts> {
  if (timers === undefined)
    return transport.call("runClock", { duration: withUnit(duration), patience: ifAny(patience) });
  const durationMs = millisecondsIn(duration, "duration");
  return new TimedRun(
    transport,
    timers,
    patience === undefined ? undefined : millisecondsIn(patience, "patience"),
  ).run(durationMs);
}

export async function applySeed(
  transport: Transport,
  seed: Seed | string,
  options?: SeedOptions,
): Promise<SeedResult> {
  if (typeof seed !== "string") return transport.call("applySeed", { ...seed, ...options });
  const { withSeedFile } = await import("../kit/seeds/file");
  return withSeedFile(seed, (file) => applySeed(transport, file.readAll(), options));
}
