// Tells each worker's process what its code starts, and keeps its unhandled errors from the test runner. All of it is
// undone once no worker is left.
import type { Agent, ClientRequest, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { isOwnPort } from "../../net/listen";
import { builtin, nodeGlobal } from "../../util/node";
import { clearTimeout, isSettingOwnTimer, realNow, setTimeout } from "../../util/real-time";
import { SECOND } from "../../util/units";
import { type FakeClock, fakeClock } from "../timed-run";
import {
  currentProcess,
  forgetProcesses,
  type OpenRequest,
  outsideWorkers,
  type WorkerProcess,
} from "./process";
import { FakeTimer, type NodeTimer, RealTimer } from "./timers";

type Method = (this: unknown, ...args: never[]) => unknown;
type FetchRequest = { origin: string; path: string; onError?: Method; onHeaders?: Method };

/** A worker that has ended may still have work under way, whose errors are its own. */
const LINGER_MS = SECOND;
const ERROR_EVENTS = ["unhandledRejection", "uncaughtException"];
const HANDLE_TYPES = ["TCPWRAP", "PIPEWRAP", "TCPSERVERWRAP", "PIPESERVERWRAP"];
/** Node's own jobs for other threads, and any name that an addon such as bcrypt may have given its own. */
const THREAD_WORK = /REQUEST$|^ZLIB$|^WORKER$|[a-z]/;
const OWN_THREAD_TYPES = [
  "HTTPCLIENTREQUEST",
  "RANDOMBYTESREQUEST",
  "TickObject",
  "Microtask",
  "WorkerTimer",
];

let users = 0;
let undos: (() => void)[] = [];
let lingering: NodeJS.Timeout | undefined;
const knownTimers = new WeakSet<object>();
const knownClocks = new WeakSet<object>();
const ownerOfHandle = new WeakMap<object, WorkerProcess>();

/** Returns the way to say that it is no longer needed. */
export function intercept(): () => void {
  users++;
  clearTimeout(lingering);
  if (undos.length === 0)
    undos = [followResources(), followHttp(), followFetch(), divertErrors(), forgetProcesses];
  followFakeTimers(fakeClock());
  return () => {
    const undoAll = (): void => undos.splice(0).forEach((undo) => undo());
    if (--users === 0) lingering = setTimeout(undoAll, LINGER_MS).unref();
  };
}

/** Returns the way to put the original back. If someone has wrapped ours since, that must stay. */
function wrap<Owner extends object>(
  owner: Owner,
  name: string,
  around: (call: () => unknown, args: never[]) => unknown,
): () => void {
  const original = Reflect.get(owner, name) as Method;
  function wrapper(this: unknown, ...args: never[]): unknown {
    return around(() => original.apply(this, args), args);
  }
  Reflect.set(owner, name, Object.assign(wrapper, original));
  return () => void (Reflect.get(owner, name) === wrapper && Reflect.set(owner, name, original));
}

function followResources(): () => void {
  const init = (_id: number, type: string, _trigger: number, resource: object): void => {
    const owner = type === "PROMISE" ? undefined : currentProcess();
    if (!owner) return;
    if (type === "Timeout") adoptTimer(owner, resource as NodeTimer);
    else if (type === "Immediate") owner.addImmediate(resource as never);
    else if (HANDLE_TYPES.includes(type) && owner.id !== undefined) {
      owner.handles.add(resource);
      ownerOfHandle.set(resource, owner);
    } else if (THREAD_WORK.test(type) && !OWN_THREAD_TYPES.includes(type)) owner.usedThreadAt = realNow();
  };
  const hook = builtin("node:async_hooks").createHook({ init }).enable();
  return () => hook.disable();
}

function adoptTimer(owner: WorkerProcess, timer: NodeTimer): void {
  // Node's own, such as a socket's time limit, are the only ones that begin without a reference.
  if (isSettingOwnTimer() || !timer.hasRef() || knownTimers.has(timer)) return;
  if (owner.id === undefined && !owner.timers.fakeTimers) return;
  knownTimers.add(timer);
  owner.addTimer(new RealTimer(owner.timers, owner, timer));
}

/** A fake clock is made for one test, so nothing has to be put back. */
function followFakeTimers(clock: FakeClock | undefined): void {
  if (!clock || knownClocks.has(clock)) return;
  knownClocks.add(clock);
  const byId = new Map<number, FakeTimer>();
  for (const [set, clear, repeats] of [
    ["setTimeout", "clearTimeout", false],
    ["setInterval", "clearInterval", true],
  ] as const) {
    wrap(clock, set, (call, args: unknown[]) => {
      const owner = currentProcess();
      if (!owner || typeof args[0] !== "function") return call();
      const timer = new FakeTimer(owner.timers, owner, clock, Math.max(0, Number(args[1]) || 0), repeats);
      args[0] = timer.wrap(args[0] as () => void);
      byId.set(Number((timer.id = call())), timer);
      owner.addTimer(timer);
      return timer.id;
    });
    wrap(clock, clear, (call, [id]) => {
      const timer = byId.get(Number(id));
      byId.delete(Number(id));
      timer?.forget();
      return call();
    });
  }
}

/** A pool of connections may be shared by all workers, so its sockets belong to none. */
function disown(socket: Socket): void {
  const handle = Reflect.get(socket, "_handle") as { _parent?: object } | null;
  for (const one of [handle, handle?._parent]) if (one) ownerOfHandle.get(one)?.handles.delete(one);
}

function isEmulators(port: unknown, path: string): boolean {
  return isOwnPort(Number(port)) && !path.startsWith("/_api/");
}

function followHttp(): () => void {
  // Node 20 announces a request only once it has been written.
  return wrap<Agent>(builtin("node:http").Agent.prototype, "addRequest", (call, args) => {
    const [request, { port }] = args as unknown as [ClientRequest, { port?: number }];
    const owner = currentProcess();
    const open: OpenRequest = {
      isToEmulator: isEmulators(port, request.path),
      drop() {
        request.emit = () => true;
        (request as { res?: IncomingMessage }).res?.removeAllListeners().on("error", () => {});
        outsideWorkers(() => request.destroy());
      },
    };
    if (owner && !request.path.startsWith("/_api/")) owner.addRequest(open);
    if (owner)
      request
        .once("socket", disown)
        .once("close", () => (owner.requests.delete(open), owner.timers.onChange()));
    const result = call();
    for (const socket of Object.values((request as { agent?: Agent }).agent?.sockets ?? {}).flat())
      disown(socket!);
    return result;
  });
}

function followFetch(): () => void {
  const { subscribe, unsubscribe } = builtin("node:diagnostics_channel");
  const endings = new WeakMap<FetchRequest, () => void>();
  const onCreate = ({ request }: { request: FetchRequest }): void => {
    const owner = currentProcess();
    if (!owner) return;
    const drop = (): void => void (request.onError = request.onHeaders = () => false);
    const open = { isToEmulator: isEmulators(new URL(request.origin).port, request.path), drop };
    owner.addRequest(open);
    endings.set(request, () => (owner.requests.delete(open), owner.timers.onChange()));
  };
  const onEnd = ({ request }: { request: FetchRequest }): void => endings.get(request)?.();
  const listeners = Object.entries({
    "undici:request:create": onCreate,
    "undici:request:trailers": onEnd,
    "undici:request:error": onEnd,
    "undici:client:connected": ({ socket }: { socket: Socket }) => disown(socket),
  }) as [string, (message: unknown) => void][];
  for (const listener of listeners) subscribe(...listener);
  return () => listeners.forEach((listener) => unsubscribe(...listener));
}

/**
 * A listener would not do: the test runner's own would still fail the test. Other packages swap `process.emit` in and
 * out as they please, so whatever is put there is wrapped.
 */
function divertErrors(): () => void {
  const { process } = nodeGlobal;
  const originals = new WeakMap<Method, Method>();
  let current: Method;
  const set = (given: Method): void => {
    const emit = originals.get(given) ?? given;
    current = function (...args) {
      const owner = ERROR_EVENTS.includes(args[0]!) ? currentProcess() : undefined;
      if (!owner) return emit.apply(this, args);
      outsideWorkers(() => owner.onError(args[1]));
      return true;
    };
    originals.set(current, emit);
  };
  const earlier = Object.getOwnPropertyDescriptor(process, "emit");
  const get = (): Method => current;
  set(Reflect.get(process, "emit") as Method);
  Object.defineProperty(process, "emit", { configurable: true, get, set });
  return () => {
    if (Object.getOwnPropertyDescriptor(process, "emit")?.get !== get) return;
    const plain = { configurable: true, writable: true, value: originals.get(current) };
    Object.defineProperty(process, "emit", earlier?.get ? earlier : plain);
  };
}
