// queuestone/functions: runs an Azure Functions app of programming model v4 in this process.
import { fileURLToPath } from "node:url";
import type { Emulator, Worker } from "../client/handle";
import { deferred } from "../util/deferred";
import { UsageError } from "../util/errors";
import { FunctionsHost, StartHookError } from "./host";
import { AppLoader } from "./loading";
import type { FunctionsApp, FunctionsOptions, LogEntry } from "./types";

export type * from "./types";

const OPTION_NAMES = ["settings", "main", "modules", "bindings", "onLog"];
const MAX_LOGS = 1000;
const loader = new AppLoader(module);

/**
 * Loads the app in `folder` and starts its queue triggers. Given an emulator, it is a worker of that, and is started
 * again after a crash. Given a worker of `startWorkers`, it is that worker's one start.
 */
export async function startFunctions(
  folder: string | URL,
  target: Emulator | Worker,
  options: FunctionsOptions = {},
): Promise<FunctionsApp> {
  if (typeof folder !== "string" && !(folder as URL | undefined)?.href)
    throw new UsageError("startFunctions needs the app's folder first.");
  if (Object(target) !== target || !("startWorkers" in target || "internals" in target))
    throw new UsageError(
      'startFunctions needs an emulator or a worker, as in startFunctions("./my-app", emulator).',
    );
  const unknown = Object.keys(options).find((name) => !OPTION_NAMES.includes(name));
  if (unknown)
    throw new UsageError(`There is no option "${unknown}". The options are ${OPTION_NAMES.join(", ")}.`);

  const logs: LogEntry[] = [];
  const onLog = (entry: LogEntry): void => {
    if (logs.push(entry) > MAX_LOGS) logs.shift();
    options.onLog?.(entry);
  };
  const path = typeof folder === "string" ? folder : fileURLToPath(folder.href);
  const startHost = async (worker: Worker): Promise<FunctionsHost> => {
    const host = new FunctionsHost(path, worker, options, onLog);
    await host.start(loader);
    return host;
  };
  const { current, stop, finished } =
    "startWorkers" in target ? supervised(target, startHost, onLog) : once(target, startHost);
  try {
    return {
      functions: (await current()).infos,
      logs,
      invoke: async (name, input = {}) => (await current()).invoke(name, input),
      stop,
      finished,
    };
  } catch (error) {
    await stop().catch(() => {});
    throw error;
  }
}

type StartHost = (worker: Worker) => Promise<FunctionsHost>;

interface Starts {
  current: () => Promise<FunctionsHost>;
  stop: () => Promise<void>;
  finished: Promise<unknown>;
}

function once(worker: Worker, startHost: StartHost): Starts {
  const starting = startHost(worker);
  const stop = async (): Promise<void> => (await starting).stop();
  return { current: () => starting, stop, finished: worker.internals.ended };
}

function supervised(emulator: Emulator, startHost: StartHost, onLog: (entry: LogEntry) => void): Starts {
  /** The start that is running, or else the one to come. */
  let next = deferred<FunctionsHost>();
  let hasEverStarted = false;
  let lastError: string | undefined;
  const workers = emulator.startWorkers(
    async (worker) => {
      const mine = next;
      const handOver = (): void => {
        if (next === mine) (next = deferred()).promise.then(mine.resolve, mine.reject);
      };
      worker.signal.addEventListener("abort", handOver);
      void worker.internals.ended.then((error) => {
        if (error !== undefined) onLog({ level: "critical", text: `The app crashed: ${error}` });
        lastError = error;
        handOver();
      });
      try {
        const host = await startHost(worker);
        hasEverStarted = true;
        if (next === mine) mine.resolve(host);
        return host;
      } catch (error) {
        if (hasEverStarted || error instanceof StartHookError) throw error;
        // The caller gets it, so it is no crash.
        return mine.reject(error);
      }
    },
    { name: "functions" },
  );
  const describeEnd = (): string =>
    `The app ${hasEverStarted ? "has stopped" : "could not start"}${lastError ? `: ${lastError}` : "."}`;
  const finished = workers.finished.then(
    () => next.reject(new UsageError(describeEnd())),
    (error: unknown) => next.reject(error),
  );
  return { current: () => next.promise, stop: () => workers.stop(), finished };
}
