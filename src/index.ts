// The library.
/// <reference types="node" preserve="true" />
import type { ConnectOptions, Emulator } from "./client/handle";
import type { ExploreOptions, Scenario } from "./client/explore";
import type { Exploration } from "./kit/explore/types";
import type { EmulatorOptions } from "./options";
import { UsageError } from "./util/errors";
import { keepNodesTicksReal } from "./util/next-tick";

export type { ClockControls, Controls, FaultControls, RunOptions, TraceList } from "./client/controls";
export type { FaultError, FaultOperation, FaultRule } from "./client/fault-rule";
export type { Message } from "./client/message";
export type { FakeTimers } from "./client/timed-run";
export { ExploreError } from "./kit/explore/types";
export type { Coverage, Effect, Exploration, PlannedFault } from "./kit/explore/types";
export type { ClientSettings, Worker } from "./client/handle";
export type { RunningWorkers, WorkerOptions } from "./client/workers/host";
export type * from "./api/schemas";
export type * from "./kit/clock/schemas";
export type * from "./kit/history/schemas";
export type { QueueHandle, WaitOptions } from "./client/queue-handle";
export type * from "./kit/seeds/schemas";
export type * from "./kit/queues/schemas";
export type { TokenCredential } from "./protocols/azure/auth/bearer";
export type { AccountHandle, ClientOptions } from "./protocols/azure/handle";
export type { AccountOptions } from "./protocols/azure/schemas";
export type { BeanstalkdHandle } from "./protocols/beanstalkd/protocol";
export type { BeanstalkdOptions } from "./protocols/beanstalkd/schemas";
export type { IronMqHandle } from "./protocols/ironmq/protocol";
export type { IronMqCredentials, IronMqInfo, IronMqOptions } from "./protocols/ironmq/schemas";
export type { ProtocolName as Protocol } from "./protocols/parts";
export type { MessageAttribute, SqsCredentials, SqsInfo, SqsOptions } from "./protocols/sqs/schemas";
export type { FaultInfo } from "./kit/faults/schemas";
export type { ControlErrorCode, ErrorDetails } from "./util/control-error";
export type { Duration } from "./util/duration";
export type { LogLevel, LogSink } from "./util/log";
export type { ConnectOptions, Emulator, EmulatorOptions, ExploreOptions };
export type SqsHandle = Emulator["sqs"];

/** Starts an emulator in this process: by default in memory, on loopback and on a free port. */
export function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  return startNamed(options, "");
}

async function startNamed(options: EmulatorOptions, name: string): Promise<Emulator> {
  keepNodesTicksReal();
  const server = await (await import("./server")).startServer(options);
  server.main.setName(name);
  return (await import("./client/handle")).handleOfServer(server);
}

/** The same handle for a server or container that is running already. A sandbox's `url` gives that sandbox. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Emulator> {
  keepNodesTicksReal();
  return (await import("./client/connect")).connect(url, options);
}

/**
 * Runs the scenario on a fresh emulator each time: with nothing wrong, then under each fault, then under each pair.
 * It rejects with an `ExploreError` that has the fewest faults under which the scenario fails.
 */
export async function explore(
  scenario: Scenario,
  options: ExploreOptions & EmulatorOptions = {},
): Promise<Exploration> {
  if (typeof scenario !== "function") throw new UsageError("The scenario must be a function.");
  keepNodesTicksReal();
  return (await import("./client/explore")).explore(scenario, options);
}

/** @internal The command and the fixtures come in here, so that a process has one copy of each module. */
export const internal = {
  UsageError,
  async emulatorForTest(options: EmulatorOptions, name = ""): Promise<Emulator> {
    if (!process.env.QUEUESTONE_EXPLORING) return startNamed(options, name);
    keepNodesTicksReal();
    return (await import("./client/fixtures/explored")).exploredSandbox(options, name);
  },
  runCommand: async (argv: string[]): Promise<void> => (await import("./cli/main")).main(argv),
};
