// The server's state, kept current from its event stream.
import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ClockInfo } from "../kit/clock/schemas";
import type { QueueInfo, QueueName, ServerEvent } from "../kit/queues/schemas";
import type { ServerInfo } from "../api/schemas";
import type { FaultInfo } from "../kit/faults/schemas";
import { codeOf, messageOf } from "../util/errors";
import { call, follow } from "./api";
import { currentRoute } from "./route";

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

export interface Problem {
  code?: string;
  message: string;
}

export interface Link {
  live?: Live;
  /** False while `live` is only what was last known. */
  isFollowing?: boolean;
  problem?: Problem;
  /** How many active fault rules the server no longer had when it came back. */
  lostRules?: number;
}

/** The `connectedAt` of the link, so that an error can end with the connection that it was about. */
export const Connection = createContext(0);

const RECONNECT_MS = 1000;
/** The server sends its clock every five seconds. */
const MAX_SILENCE_MS = 8000;

/** Also its path in a link, so a name's own slashes and question marks are escaped. */
export function keyOf({ protocol, account, name, region }: QueueName): string {
  return [protocol, account, name, ...(region ? [region] : [])].map(encodeURIComponent).join("/");
}

/** A key may leave out the region. */
export function queueAt(queues: Queues, key: string): QueueInfo | undefined {
  return queues.get(key) ?? [...queues].find(([other]) => other.startsWith(`${key}/`))?.[1];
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
    if (isHidden) return setLink((last) => ({ ...last, isFollowing: false }));
    const stop = new AbortController();
    const connect = async (): Promise<void> => {
      if (stop.signal.aborted) return;
      const problem = await followUntilLost(stop.signal, (live) =>
        setLink((last) => ({ live, isFollowing: true, lostRules: lostRulesOf(last, live) })),
      );
      if (stop.signal.aborted) return;
      setLink((last) => ({ ...last, isFollowing: false, problem }));
      const isFinal =
        problem.code === "Unauthorized" || (problem.code === "NotFound" && currentRoute().sandbox !== "");
      if (!isFinal) setTimeout(() => void connect(), RECONNECT_MS);
    };
    void connect();
    return () => stop.abort();
  }, [attempt, isHidden]);
  return link;
}

async function followUntilLost(stop: AbortSignal, show: (live: Live) => void): Promise<Problem> {
  // A suspended server keeps its connections open, so only its silence tells.
  const silence = new AbortController();
  const signal = AbortSignal.any([stop, silence.signal]);
  const watchForSilence = (): number => window.setTimeout(() => silence.abort(), MAX_SILENCE_MS);
  let timer = watchForSilence();
  try {
    const [info, clock] = await Promise.all([call("getInfo", {}, signal), call("getClock", {}, signal)]);
    const now = performance.now();
    let live: Live = {
      info,
      clock,
      clockSeenAt: now,
      faults: [],
      queues: new Map(),
      connectedAt: now,
      changes: now,
    };
    let hasQueues = false;
    await follow((event) => {
      clearTimeout(timer);
      timer = watchForSilence();
      live = { ...live, ...changesFrom(event, live.queues), changes: live.changes + 1 };
      if ((hasQueues ||= event.type === "queues")) show(live);
    }, signal);
    return { message: "The server has closed the connection." };
  } catch (error) {
    if (silence.signal.aborted) return { message: "The server is not answering." };
    if (error instanceof TypeError) return { message: "The connection was cut." };
    return { code: codeOf(error), message: messageOf(error) };
  } finally {
    clearTimeout(timer);
  }
}

/** The count stands until there is a rule again. */
function lostRulesOf(last: Link, { faults }: Live): number | undefined {
  if (faults.length > 0) return undefined;
  return (last.problem && last.live?.faults.filter(({ active }) => active).length) || last.lostRules;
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
