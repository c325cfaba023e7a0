// The server's state, kept current from its event stream.
import { useEffect, useRef, useState } from "preact/hooks";
import type { ClockInfo, QueueInfo, QueueName, ServerEvent, ServerInfo } from "../control/shapes";
import type { FaultInfo } from "../shapes/requests";
import { codeOf, messageOf } from "../support/errors";
import { call, follow } from "./api";

export type Queues = ReadonlyMap<string, QueueInfo>;

export interface Live {
  info: ServerInfo;
  clock: ClockInfo;
  /** When `clock` was true, by this browser's own steady timer. */
  clockSeenAt: number;
  faults: FaultInfo[];
  queues: Queues;
  /** Differs for each connection. A restarted server may repeat a queue's revision. */
  connectedAt: number;
  /** Grows with every event. */
  changes: number;
}

export interface Link {
  live?: Live;
  problem?: { needsToken: boolean; message: string };
}

export interface Sample {
  time: number;
  queues: Queues;
}

const SAMPLES_KEPT = 121;
const RECONNECT_MS = 1000;

export function keyOf(queue: QueueName): string {
  return [queue.protocol, queue.account, queue.name, queue.region].filter(Boolean).join("/");
}

export function protocolOf({ protocols }: ServerInfo, name: string): ServerInfo["protocols"][0] {
  return protocols.find((protocol) => protocol.name === name)!;
}

/** Connects, and connects again whenever the stream ends or `attempt` changes. */
export function useLink(attempt: number): Link {
  const [link, setLink] = useState<Link>({});
  const isHidden = useIsHidden();
  useEffect(() => {
    // A browser has six connections to a server, and six tabs' streams would take them all.
    if (isHidden) return undefined;
    const stop = new AbortController();
    const connect = async (): Promise<void> => {
      if (stop.signal.aborted) return;
      let problem = { needsToken: false, message: "The server has closed the connection." };
      try {
        const [info, clock] = await Promise.all([call("getInfo", {}), call("getClock", {})]);
        let live: Live = {
          info,
          clock,
          clockSeenAt: performance.now(),
          faults: [],
          queues: new Map(),
          connectedAt: performance.now(),
          changes: performance.now(),
        };
        let hasQueues = false;
        await follow((event) => {
          live = { ...live, ...changesFrom(event, live.queues), changes: live.changes + 1 };
          if ((hasQueues ||= event.type === "queues")) setLink({ live });
        }, stop.signal);
      } catch (error) {
        problem = { needsToken: codeOf(error) === "Unauthorized", message: messageOf(error) };
      }
      if (stop.signal.aborted) return;
      setLink(({ live }) => ({ live, problem }));
      if (!problem.needsToken) setTimeout(() => void connect(), RECONNECT_MS);
    };
    void connect();
    return () => stop.abort();
  }, [attempt, isHidden]);
  return link;
}

/** One sample a second, which also keeps every countdown on the page moving. */
export function useHistory(queues: Queues): Sample[] {
  const latest = useRef(queues);
  const [samples, setSamples] = useState<Sample[]>([{ time: performance.now(), queues }]);
  latest.current = queues;
  useEffect(() => {
    const sample = (): void =>
      setSamples((kept) =>
        [...kept, { time: performance.now(), queues: latest.current }].slice(-SAMPLES_KEPT),
      );
    const timer = setInterval(sample, 1000);
    return () => clearInterval(timer);
  }, []);
  return samples;
}

export function messageTime({ clock, clockSeenAt }: Live): number {
  return Date.parse(clock.now) + (clock.frozen ? 0 : performance.now() - clockSeenAt);
}

function useIsHidden(): boolean {
  const [isHidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const update = (): void => setHidden(document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return isHidden;
}

function changesFrom(event: ServerEvent, known: Queues): Partial<Live> {
  if (event.type === "clock") return { clock: event.data, clockSeenAt: performance.now() };
  if (event.type === "faults") return { faults: event.data };
  if (event.type !== "queues") return {};
  const queues = new Map(known);
  for (const queue of event.data.deleted) queues.delete(keyOf(queue));
  for (const queue of event.data.changed) queues.set(keyOf(queue), queue);
  return { queues };
}
