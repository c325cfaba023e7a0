// The server's state, kept current from its event stream.
import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ClockInfo } from "../kit/clock/schemas";
import type { QueueInfo, QueueName, ServerEvent } from "../kit/queues/schemas";
import type { ServerInfo } from "../api/schemas";
import type { FaultInfo } from "../kit/faults/schemas";
import { codeOf, messageOf } from "../util/errors";
import { call, follow } from "./api";
import { currentRoute, useBrowserValue } from "./route";

export const STATES = ["ready", "delayed", "leased", "buried"] as const;

export type QueuesByKey = ReadonlyMap<string, QueueInfo>;

export interface ServerState {
  info: ServerInfo;
  clock: ClockInfo;
  /** When `clock` was true, by this browser's own steady timer. */
  clockSeenAt: number;
  faults: FaultInfo[];
  queues: QueuesByKey;
  /** Differs for each connection. A restarted server may repeat a queue's revision. */
  connectedAt: number;
  /** Grows with every event. */
  changes: number;
}

export interface ScreenProps {
  server: ServerState;
  params: URLSearchParams;
}

export interface QueueProps {
  server: ServerState;
  queue: QueueInfo;
}

export interface ConnectionError {
  code?: string;
  message: string;
}

export interface Connection {
  server?: ServerState;
  /** False while `live` is only what was last known. */
  isFollowing?: boolean;
  problem?: ConnectionError;
  /** How many active fault rules the server no longer had when it came back. */
  lostRules?: number;
}

/** The current `connectedAt`, so that an error from an earlier connection is no longer shown. */
export const ConnectedAt = createContext(0);

const RECONNECT_MS = 1000;
/** The server sends its clock every five seconds. */
const MAX_SILENCE_MS = 8000;

/** A queue's key is also its path in a URL, so each part is escaped. */
export function keyOf({ protocol, account, name, region }: QueueName): string {
  return [protocol, account, name, ...(region ? [region] : [])].map(encodeURIComponent).join("/");
}

/** Unlike decodeURIComponent, this takes a "%" that begins no escape for itself. */
export function partsOfKey(key: string): string[] {
  return key
    .split("/")
    .map((part) => new URLSearchParams(`=${part.replace(/[+&]/g, encodeURIComponent)}`).get("")!);
}

/** A key may leave out the region, and one that a person has typed may leave out escapes. */
export function queueAt(queues: QueuesByKey, typed: string): QueueInfo | undefined {
  const key = partsOfKey(typed).map(encodeURIComponent).join("/");
  return queues.get(key) ?? [...queues].find(([other]) => other.startsWith(`${key}/`))?.[1];
}

export function protocolOf({ protocols }: ServerInfo, name: string): ServerInfo["protocols"][0] {
  return protocols.find((protocol) => protocol.name === name)!;
}

/** Connects, and connects again whenever the stream ends or `attempt` changes. */
export function useConnection(attempt: number): Connection {
  const [connection, setConnection] = useState<Connection>({});
  const isHidden = useBrowserValue(document, "visibilitychange", () => document.hidden);
  useEffect(() => {
    // A browser has six connections to a server, and six tabs' streams would take them all.
    if (isHidden) return setConnection((last) => ({ ...last, isFollowing: false }));
    const stop = new AbortController();
    const connect = async (): Promise<void> => {
      if (stop.signal.aborted) return;
      const problem = await followUntilLost(stop.signal, (server) =>
        setConnection((last) => ({ server, isFollowing: true, lostRules: lostRulesOf(last, server) })),
      );
      if (stop.signal.aborted) return;
      setConnection((last) => ({ ...last, isFollowing: false, problem }));
      const isFinal =
        problem.code === "Unauthorized" || (problem.code === "NotFound" && currentRoute().sandbox !== "");
      if (!isFinal) setTimeout(() => void connect(), RECONNECT_MS);
    };
    void connect();
    return () => stop.abort();
  }, [attempt, isHidden]);
  return connection;
}

async function followUntilLost(
  stop: AbortSignal,
  show: (server: ServerState) => void,
): Promise<ConnectionError> {
  // A suspended server keeps its connections open, so only the lack of events shows that it is stuck.
  const silence = new AbortController();
  const signal = AbortSignal.any([stop, silence.signal]);
  const watchForSilence = (): number => window.setTimeout(() => silence.abort(), MAX_SILENCE_MS);
  let timer = watchForSilence();
  try {
    const [info, clock] = await Promise.all([call("getInfo", {}, signal), call("getClock", {}, signal)]);
    const now = performance.now();
    let server: ServerState = {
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
      server = { ...server, ...changesFrom(event, server.queues), changes: server.changes + 1 };
      if ((hasQueues ||= event.type === "queues")) show(server);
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

/** How many active rules a restart removed. The count is shown until a rule is added. */
function lostRulesOf(last: Connection, { faults }: ServerState): number | undefined {
  if (faults.length > 0) return undefined;
  return (last.problem && last.server?.faults.filter(({ active }) => active).length) || last.lostRules;
}

export function messageTime({ clock, clockSeenAt }: ServerState): number {
  return Date.parse(clock.now) + (clock.frozen ? 0 : performance.now() - clockSeenAt);
}

function changesFrom(event: ServerEvent, known: QueuesByKey): Partial<ServerState> {
  if (event.type === "clock") return { clock: event.data, clockSeenAt: performance.now() };
  if (event.type === "faults") return { faults: event.data };
  if (event.type !== "queues") return {};
  const queues = new Map(known);
  for (const queue of event.data.deleted) queues.delete(keyOf(queue));
  for (const queue of event.data.changed) queues.set(keyOf(queue), queue);
  return { queues };
}
