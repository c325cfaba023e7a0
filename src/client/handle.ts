// The client: the handle that a test gets, the same for an emulator in this process and for one over HTTP.
import {
  MAIN,
  type MainProtocol,
  type OtherProtocol,
  otherProtocols,
  partOf,
  type ProtocolName,
  refuseAsOff,
} from "../protocols/parts";
import type { Endpoint } from "../protocols/protocol";
import type { Sandbox } from "../sandbox/sandbox";
import type { Sandboxes } from "../sandbox/sandboxes";
import type { Server } from "../server";
import { codeOf } from "../util/errors";
import { type ProtocolInfo, protocolInfoOf } from "../api/server-info";
import type { QueueLocation } from "../kit/queues/schemas";
import { type Controls, controlsOver } from "./controls";
import { QueueHandle, timeoutOf, type WaitOptions } from "./queue-handle";
import type { RemoteOptions } from "./remote";
import type { Transport } from "./transport";
import {
  type RunningWorkers,
  type StartFunction,
  type WorkerControls,
  WorkerHost,
  type WorkerOptions,
} from "./workers/host";

/** Reading one throws while its protocol is off. */
type OtherHandles = {
  readonly [Other in OtherProtocol as Other["name"]]: ReturnType<Other["handle"]> & {
    /** Short for `queue(name, { protocol })`. */
    queue(name: string, location?: Omit<QueueLocation, "protocol">): QueueHandle;
  };
};

/** For `await using`. It is empty where the user's TypeScript does not know the symbol. */
type DisposableHandle = SymbolConstructor extends { readonly asyncDispose: infer Key extends symbol }
  ? Record<Key, () => Promise<void>>
  : object;

/** An older Jest hides the symbol, and compilers then fall back on this one. */
const ASYNC_DISPOSE: typeof Symbol.asyncDispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");

/** What a client of any protocol is made from. */
export type ClientSettings = ReturnType<MainProtocol["handle"]> & OtherHandles;

/** Its client settings are its own, and by them its calls are known. */
export interface Worker extends ClientSettings, WorkerControls {}

export interface Emulator extends ClientSettings, Controls, DisposableHandle {
  /** Calls `start` for each worker, and again after each crash or shutdown. They stop with the emulator. */
  startWorkers(start: StartFunction<Worker>, options?: WorkerOptions): RunningWorkers;
  /** Resolves once every queue that is read is empty and every worker is between messages. It skips leases and delays. */
  settled(options?: WaitOptions): Promise<void>;
  /** The control API's token, if it needs one. */
  token: string | undefined;
  /** What the dashboard and the command call it. A fixture's emulator has its test's. */
  readonly name: string | undefined;
  /** A throwaway emulator in memory, with its own queues, clock, faults and log. Its `name` is by default this one's. */
  sandbox(options?: { name?: string }): Promise<Emulator>;
  /** Stops what this handle started: the emulator, or the sandbox. After `connect` it stops only its workers. `await using` calls it. */
  stop(): Promise<void>;
}

export type ConnectOptions = RemoteOptions &
  NonNullable<Parameters<MainProtocol["handle"]>[2]> & {
    [Other in OtherProtocol as Other["name"]]?: Parameters<Other["handle"]>[2];
  };

export interface HandleSource extends Endpoint {
  token: string | undefined;
  transport: Transport;
  info: ProtocolInfo;
  given: ConnectOptions;
  /** These two only where the server is in this process. */
  sandbox?: Sandbox;
  sandboxes?: Sandboxes;
  /** Hears of the host of its workers, and of its sandboxes' too. */
  onHost?: (host: WorkerHost<ClientSettings>) => void;
  stop(): Promise<void>;
}

export function handleOfServer(server: Server, onHost?: HandleSource["onHost"]): Emulator {
  const { token, certificate, main } = server;
  return createHandle({
    ...server,
    token: token?.value,
    ca: certificate?.pem,
    info: { ...protocolInfoOf(main, true), name: main.name },
    given: {},
    sandbox: main,
    onHost,
  });
}

export function createHandle(source: HandleSource): Emulator {
  const { token, transport, info } = source;
  const sandbox = async (options: { name?: string } = {}): Promise<Emulator> => {
    const created = await transport.call("createSandbox", { ...options, name: options.name ?? info.name });
    const { id } = created;
    const stop = (): Promise<void> => transport.call("deleteSandbox", { id }).then(() => {}, ignoreIfGone);
    const local = source.sandboxes?.byId.get(id);
    return createHandle({
      ...source,
      transport: transport.inSandbox(id),
      info: created,
      sandbox: local,
      stop,
    });
  };
  const host = new WorkerHost(transport, (own) => clientSettings(source, own));
  source.onHost?.(host);
  const stop = (): Promise<void> => (host.isEmpty ? source.stop() : host.stopAll().then(() => source.stop()));
  const own = {
    ...controlsOver(transport, source),
    startWorkers: (start: StartFunction<Worker>, options?: WorkerOptions) => host.start(start, options),
    settled: async (options: WaitOptions = {}) => host.settled(timeoutOf(options)),
    token,
    name: info.name,
    sandbox,
    stop,
    [ASYNC_DISPOSE]: stop,
  };
  return Object.assign(clientSettings(source, info), own);
}

function clientSettings(source: HandleSource, info: ProtocolInfo): ClientSettings {
  const { transport, given } = source;
  const handle = MAIN.handle(info, source, given);
  for (const protocol of otherProtocols()) {
    const get = (): object => ({
      ...protocol.handle(partOf(protocol, info) ?? refuseAsOff(protocol), source, partOf(protocol, given)),
      queue: (name: string, location?: QueueLocation) =>
        new QueueHandle(transport, { ...source, info }, name, {
          ...location,
          protocol: protocol.name as ProtocolName,
        }),
    });
    // Not enumerable, so that printing or spreading the handle does not throw.
    Object.defineProperty(handle, protocol.name, { get });
  }
  return handle as ClientSettings;
}

function ignoreIfGone(error: unknown): void {
  if (codeOf(error) !== "NotFound" && codeOf(error) !== "Unavailable") throw error;
}
