// The library as a client of the search: each run has a server of its own in this process.
import type { RunEnvironment } from "../kit/explore/run";
import { FaultSearch } from "../kit/explore/search";
import type { Exploration, SearchOptions } from "../kit/explore/types";
import type { EmulatorOptions } from "../options";
import { type Server, startServer } from "../server";
import { deferred } from "../util/deferred";
import { UsageError } from "../util/errors";
import { type ClientSettings, type Emulator, handleOfServer } from "./handle";
import { checkFakeTimers, type FakeTimers } from "./timed-run";
import type { WorkerHost } from "./workers/host";
import { intercept } from "./workers/interception";
import { WorkerProcess } from "./workers/process";

export interface ExploreOptions extends SearchOptions {
  /** `jest` or `vi`, with fake timers on. The workers' sleeps then take no real time, and message time moves with them. */
  timers?: FakeTimers;
}

/** `over` aborts when the run has ended, however it did. */
export type Scenario = (emulator: Emulator, over: AbortSignal) => unknown;

export async function explore(
  scenario: Scenario,
  given: ExploreOptions & EmulatorOptions,
): Promise<Exploration> {
  const { maxFaults, maxRuns, effects, timeout, replay, onProgress, timers, ...options } = given;
  if (timers !== undefined) checkFakeTimers(timers);
  const asyncNames = new Set<string>();
  const openEnvironment = (name: string): Promise<RunEnvironment> =>
    serverEnvironment(options, name, (server, over) =>
      runScenario(scenario, server, over, { timers, asyncNames }),
    );
  const search = new FaultSearch(
    openEnvironment,
    { maxFaults, maxRuns, effects, timeout, replay, onProgress },
    "javascript",
  );
  const release = intercept();
  return search.result().finally(release);
}

/** A run of a scenario that has begun. */
export interface RunningScenario {
  finished: Promise<unknown>;
  /** Called before its server stops. */
  end?(): Promise<void>;
}

export async function serverEnvironment(
  options: EmulatorOptions,
  name: string,
  begin: (server: Server, over: AbortSignal) => RunningScenario,
): Promise<RunEnvironment & { server: Server }> {
  if (options.location !== undefined)
    throw new UsageError("Each run needs a fresh emulator, so it cannot have a location.");
  const server = await startServer(options);
  server.main.setName(name);
  const { enabled, sandboxes } = await server.loadControl();
  const over = new AbortController();
  let running: RunningScenario | undefined;
  return {
    server,
    sandbox: server.main,
    protocols: enabled,
    runScenario(follow) {
      sandboxes.onCreated = follow;
      return (running = begin(server, over.signal)).finished;
    },
    async close() {
      over.abort();
      await running?.end?.();
      await server.stop();
    },
  };
}

function runScenario(
  scenario: Scenario,
  server: Server,
  over: AbortSignal,
  { timers, asyncNames }: { timers: FakeTimers | undefined; asyncNames: Set<string> },
): RunningScenario {
  const hosts: WorkerHost<ClientSettings>[] = [];
  const emulator = handleOfServer(server, (host) => {
    hosts.push(host);
    host.asyncNames = asyncNames;
    Object.assign(host.probe.list, { isHolding: true, fakeTimers: timers });
  });
  const { probe } = hosts[0]!;
  // An error that the scenario's own code leaves unhandled fails the run, and not the test's process.
  const failure = deferred<never>();
  const process = new WorkerProcess(undefined, probe.list, failure.reject);
  probe.processes.add(process);
  const finished = server.transport.useProbe!(probe).then(() => process.run(() => scenario(emulator, over)));
  return {
    finished: Promise.race([finished, failure.promise]),
    async end() {
      await Promise.all(hosts.map((host) => host.endAll()));
      for (const host of hosts) host.probe.list.release();
    },
  };
}
