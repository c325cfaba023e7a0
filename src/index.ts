// The library.
/// <reference types="node" preserve="true" />
import type { ConnectOptions, Emulator } from "./control/client/handle";
import type { Exploration, ExploreOptions } from "./explore/types";
import type { EmulatorOptions } from "./options";
import { UsageError } from "./support/errors";
import { keepNodesTicksReal } from "./support/next-tick";

export type { ClockControls, Controls, FaultControls, RunOptions } from "./control/client/controls";
export type { FaultError, FaultOperation, FaultRule } from "./control/client/fault-rule";
export type { Message } from "./control/client/message";
export type { FakeTimers } from "./control/client/timed-run";
export { ExploreError } from "./explore/types";
export type { Exploration, ExploreOptions, PlannedFault } from "./explore/types";
export type { Finding, Trace, TraceEvent } from "./shapes/traces";
export type { QueueHandle, WaitOptions } from "./control/client/queue-handle";
export type { Watcher } from "./control/client/transport";
export type * from "./control/seeds/shapes";
export type * from "./control/shapes";
export type { TokenCredential } from "./protocols/azure/auth/bearer";
export type { AccountHandle, ClientOptions } from "./protocols/azure/handle";
export type { AccountOptions } from "./protocols/azure/shapes";
export type { BeanstalkdHandle, BeanstalkdOptions } from "./protocols/beanstalkd/protocol";
export type { IronMqCredentials, IronMqHandle, IronMqInfo, IronMqOptions } from "./protocols/ironmq/protocol";
export type { ProtocolName as Protocol } from "./protocols/parts";
export type { MessageAttribute, SqsCredentials, SqsInfo, SqsOptions } from "./protocols/sqs/protocol";
export type { FaultInfo, RequestInfo, Transactions } from "./shapes/requests";
export type { Duration } from "./support/duration";
export type { LogLevel, LogSink } from "./support/log";
export type { ConnectOptions, Emulator, EmulatorOptions };
export type SqsHandle = Emulator["sqs"];

/** Starts an emulator in this process: by default in memory, on loopback and on a free port. */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  keepNodesTicksReal();
  const server = await (await import("./server")).startServer(options);
  return (await import("./control/client/handle")).handleOfServer(server);
}

/** The same handle for a server or container that is running already. A sandbox's `url` gives that sandbox. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Emulator> {
  keepNodesTicksReal();
  return (await import("./control/client/connect")).connect(url, options);
}

/**
 * Runs the scenario on a fresh emulator each time: with nothing wrong, then under each fault, then under each pair.
 * It rejects with an `ExploreError` that has the fewest faults under which the scenario fails.
 */
export async function explore(
  scenario: (emulator: Emulator, over: AbortSignal) => unknown,
  options: ExploreOptions & EmulatorOptions = {},
): Promise<Exploration> {
  if (typeof scenario !== "function") throw new UsageError("The scenario must be a function.");
  keepNodesTicksReal();
  const { handleOfServer } = await import("./control/client/handle");
  return (await import("./explore/search")).explore(
    (server, over) => scenario(handleOfServer(server), over),
    options,
  );
}

/** @internal The command and the fixtures come in here, so that a process has one copy of each module. */
export const internal = {
  UsageError,
  runCommand: async (argv: string[]): Promise<void> => (await import("./cli/main")).main(argv),
  postmortemOf: async (emulator: Emulator): Promise<string | undefined> =>
    (await import("./frameworks/postmortem")).postmortemOf(emulator),
};
