import type { ConnectOptions } from "./control/client/connect";
import { createHandle, type Emulator } from "./control/client/handle";
import type { EmulatorOptions } from "./options";

export type { AccountOptions } from "./azure/accounts";
export type { TokenCredential } from "./azure/auth/bearer";
export type { ClockControls, Controls, FaultControls } from "./control/client/controls";
export type { AccountHandle, ClientOptions, SqsHandle } from "./control/client/handle";
export type { QueueHandle, WaitOptions } from "./control/client/queue-handle";
export type { Watcher, WatchOptions } from "./control/client/transport";
export type * from "./control/types";
export type { SqsOptions } from "./options";
export type { Duration } from "./support/duration";
export type { LogLevel, LogSink } from "./support/log";
export type { ConnectOptions, Emulator, EmulatorOptions };

/** Starts an emulator in this process: by default in memory, on loopback and on a free port. */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  const server = await (await import("./server")).startServer(options);
  return createHandle({ ...server, token: server.token?.value, ca: server.certificate?.pem });
}

/** The same handle for a server or container that is running already. A sandbox's `url` gives that sandbox. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Emulator> {
  return (await import("./control/client/connect")).connect(url, options);
}
