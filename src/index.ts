// The library.
import type { ConnectOptions, Emulator } from "./control/client/handle";
import type { EmulatorOptions } from "./options";

export type { ClockControls, Controls, FaultControls } from "./control/client/controls";
export type { QueueHandle, WaitOptions } from "./control/client/queue-handle";
export type { Watcher } from "./control/client/transport";
export type * from "./control/shapes";
export type { TokenCredential } from "./protocols/azure/auth/bearer";
export type { AccountHandle, ClientOptions } from "./protocols/azure/handle";
export type { AccountOptions } from "./protocols/azure/shapes";
export type { ProtocolName as Protocol } from "./protocols/parts";
export type { MessageAttribute, SqsCredentials, SqsInfo, SqsOptions } from "./protocols/sqs/protocol";
export type { FaultInfo, FaultRule, RequestInfo, Transactions } from "./shapes/requests";
export type { Duration } from "./support/duration";
export type { LogLevel, LogSink } from "./support/log";
export type { ConnectOptions, Emulator, EmulatorOptions };
export type SqsHandle = Emulator["sqs"];

/** Starts an emulator in this process: by default in memory, on loopback and on a free port. */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  const server = await (await import("./server")).startServer(options);
  return (await import("./control/client/handle")).handleOfServer(server);
}

/** The same handle for a server or container that is running already. A sandbox's `url` gives that sandbox. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Emulator> {
  return (await import("./control/client/connect")).connect(url, options);
}
