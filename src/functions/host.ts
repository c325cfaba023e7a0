// One start of an app, in one worker: what the Functions host and its Node process do together.
import type { Worker } from "../client/handle";
import { messageOf, UsageError } from "../util/errors";
import { KeyedMutex } from "../util/keyed-mutex";
import { builtin, nodeGlobal } from "../util/node";
import { type CoreLog, processState, Registrations } from "./core";
import { httpTriggerData, resultOf, timerTriggerData } from "./direct-call";
import { currentSettings, processEnvironment, withSettings } from "./environment";
import { AppFunction, type HostServices, isOfType } from "./function";
import { hostOptionsOf } from "./host-options";
import { UnsupportedError } from "./invocation";
import { fieldOf } from "./json";
import { type AttemptResult, QueueListener } from "./listener";
import { type AppLoader, explainNoFunctions } from "./loading";
import { MessageTime } from "./message-time";
import { type Project, readProject } from "./project";
import { agentFor, QueueClient, type QueueMessage } from "./queue-client";
import { Settings } from "./settings";
import { queueTriggerData } from "./trigger-data";
import type {
  FunctionInfo,
  FunctionsOptions,
  HttpInput,
  InvokeResult,
  LogEntry,
  LogLevel,
  TimerInput,
} from "./types";

/** Module caches are shared, so apps load one at a time. */
const loads = new KeyedMutex();
let loading: Registrations | undefined;
const registrationsOf = new WeakMap<Settings, Registrations>();

/** Unlike other failures to start, it may pass: the hook may have met a fault. */
export class StartHookError extends Error {}

export class FunctionsHost {
  private readonly project: Project;
  private readonly services: HostServices;
  private readonly stopping = new nodeGlobal.AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private readonly hookData = {};
  private functions: AppFunction[] = [];
  /** Runs work as the app's code, whoever calls. */
  private inApp = <Result>(work: () => Result): Result => work();
  private checkSpies = (): void => {};
  private stopped: Promise<void> | undefined;

  constructor(
    folder: string,
    private readonly worker: Worker,
    private readonly given: FunctionsOptions,
    private readonly onLog: (entry: LogEntry) => void,
  ) {
    const { internals } = worker;
    this.project = readProject(folder, given.main);
    const settings = new Settings(this.project, given.settings, processEnvironment(), worker);
    const time = new MessageTime(internals, this.stopping.signal);
    const agent = agentFor(settings.connections.account());
    void internals.ended.then(() => agent.destroy());
    this.services = {
      worker: internals,
      time,
      settings,
      options: hostOptionsOf(this.project.hostJson, settings),
      registrations: new Registrations((...entry) => this.logFromApp({}, ...entry)),
      stubs: given.bindings ?? {},
      queueOf: (account, name) => new QueueClient(account, name, agent, time),
      log: (source, ...entry) => this.logFromApp(source, ...entry),
    };
  }

  get infos(): FunctionInfo[] {
    return this.functions.map((one) => ({
      name: one.name,
      trigger: one.trigger.type,
      state: one.state,
      ...(one.state === "listening" && { queue: one.queueOf(one.trigger).name }),
    }));
  }

  start(loader: AppLoader): Promise<void> {
    const { settings, registrations, worker, time } = this.services;
    registrationsOf.set(settings, registrations);
    this.worker.signal.addEventListener("abort", () => this.stopping.abort());
    return withSettings(settings, worker.ended, async () => {
      this.inApp = builtin("node:async_hooks").AsyncLocalStorage.snapshot();
      await worker.whileBusy(() => this.load(loader));
      await registrations
        .runHooks("appStart", { hookData: this.hookData, functionAppDirectory: this.project.folder })
        .catch((cause: unknown) => {
          throw new StartHookError(`An appStart hook failed: ${messageOf(cause)}`, { cause });
        });
      registrations.hasStarted = true;
      if (registrations.functions.size === 0) throw explainNoFunctions(this.project);
      this.functions = [...registrations.functions.values()].map(
        (one) => new AppFunction(one, this.services),
      );

      const listening = this.functions.filter(({ state }) => state === "listening");
      this.check(listening);
      // The server must know all its queues before it can take this worker for idle.
      await Promise.all(
        listening.map((one) =>
          time.announce(one.queueOf(one.trigger), this.services.options.maxDequeueCount),
        ),
      );
      const listeners = listening.length > 0 ? listening.map((one) => this.listen(one)) : [this.idle()];
      for (const listener of listeners) this.track(listener.catch((error: unknown) => worker.crash(error)));
    });
  }

  async invoke(name: string, input: HttpInput & TimerInput): Promise<InvokeResult> {
    const target = this.invokable(name);
    const isHttp = isOfType(target.trigger, "httpTrigger");
    const routePrefix =
      ["extensions", "http", "routePrefix"].reduce<unknown>(fieldOf, this.project.hostJson) ?? "api";
    const data = isHttp
      ? await httpTriggerData(target.name, target.trigger, input, routePrefix as string)
      : timerTriggerData(input);
    const fail = (error: unknown): InvokeResult => {
      this.logFailure(target, error);
      if (!isHttp || error instanceof UnsupportedError) throw error;
      return { ...resultOf(undefined), status: 500, error };
    };
    const result = this.inApp(() => target.run(data));
    this.track(result.catch(() => {}));
    const ended = this.services.worker.ended.then((error): never => {
      throw new Error(`The app ended before "${target.name}" had finished${error ? `: ${error}` : "."}`);
    });
    return Promise.race([result, ended]).then(resultOf, fail);
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.inApp(async () => {
      this.stopping.abort();
      await Promise.all(this.running);
      await this.services.registrations.runHooks("appTerminate", { hookData: this.hookData });
    }));
  }

  private load(loader: AppLoader): Promise<void> {
    const { registrations, worker } = this.services;
    return loads
      .runExclusive([""], async () => {
        processState.registrations = () => registrationsOf.get(currentSettings()!) ?? loading;
        loading = registrations;
        const loaded = loader
          .load(this.project, this.given.modules ?? {}, worker.ended)
          .then((check) => (this.checkSpies = check));
        // A dead worker's load may never end.
        await Promise.race([loaded, worker.ended]).finally(() => (loading = undefined));
      })
      .then(() => worker.whileAlive());
  }

  private track(work: Promise<unknown>): void {
    this.running.add(work);
    void work.then(() => this.running.delete(work));
  }

  private async idle(): Promise<void> {
    const { time } = this.services;
    while (!time.stopping.aborted) await time.untilStop(() => time.untilMessageIn());
  }

  private listen(target: AppFunction): Promise<void> {
    const { options, time, worker } = this.services;
    const queue = target.queueOf(target.trigger);
    const trigger = {
      queue,
      sibling: (name: string) => this.services.queueOf(queue.account, name),
      run: (message: QueueMessage, body: Buffer) => this.attempt(target, message, body),
      log: (level: LogLevel, text: string) => this.log({ level, text, function: target.name }),
    };
    return new QueueListener(trigger, options, time).run((error) => worker.crash(error));
  }

  private async attempt(target: AppFunction, message: QueueMessage, body: Buffer): Promise<AttemptResult> {
    try {
      const data = queueTriggerData(message, body, /^binary$/i.test(String(target.trigger.dataType)));
      if (!data)
        throw new Error('The message is not UTF-8. Give the trigger `dataType: "binary"` to get its bytes.');
      this.checkSpies();
      await target.run(data);
      return "succeeded";
    } catch (error) {
      this.logFailure(target, error);
      if (!(error instanceof UnsupportedError)) return "failed";
      // A retry would take the message to poison, as if the app were at fault. So it stays, and the test is told.
      const { transport, id } = this.services.worker;
      if (!this.given.onLog) console.error(`queuestone: ${error.message}`);
      await transport.call("reportWorker", { id, event: "failed", text: error.message });
      return "abandoned";
    }
  }

  private invokable(name: string): AppFunction {
    const target = this.functions.find((one) => one.name.toLowerCase() === String(name).toLowerCase());
    const refuse = (reason: string): never => {
      throw new UsageError(reason);
    };
    if (this.stopped) refuse("The app has stopped.");
    if (!target)
      return refuse(
        `The app has no function "${name}". It has ${this.functions.map((one) => one.name).join(", ")}.`,
      );
    if (target.state === "disabled") refuse(`The function "${name}" is disabled.`);
    if (target.state === "unsupported") refuse(describeUnsupported(target));
    if (target.state === "listening")
      refuse(
        `The function "${name}" has a queue trigger. Send a message to "${target.queueOf(target.trigger).name}" instead.`,
      );
    target.fixedQueues();
    this.checkSpies();
    return target;
  }

  /** Throws for a trigger that cannot start, and logs where this differs from Azure. */
  private check(listening: AppFunction[]): void {
    const warn = (text: string, { name }: AppFunction): void =>
      this.onLog({ level: "warning", text, function: name });
    for (const one of this.functions) if (one.state === "unsupported") warn(describeUnsupported(one), one);
    const accountsByQueue = new Map<string, string>();
    for (const one of listening)
      for (const { queue, original, account } of one.fixedQueues()) {
        const earlier = accountsByQueue.get(`${account.name} ${queue}`) ?? original;
        accountsByQueue.set(`${account.name} ${queue}`, original);
        if (earlier !== original)
          warn(
            `The queues "${queue}" of two accounts are one queue here. Give the emulator both accounts.`,
            one,
          );
      }
  }

  /** Through the app's log hooks, which may change it. */
  private logFromApp(
    source: { name?: string; context?: unknown },
    ...[level, category, message]: Parameters<CoreLog>
  ): void {
    const entry = { level, category, message, hookData: {}, invocationContext: source.context };
    for (const hook of this.services.registrations.hooksNamed("log")) hook(entry);
    const isNoise = entry.level === "none" || (category === "system" && ["trace", "debug"].includes(level));
    if (!isNoise)
      this.log({ level: entry.level, text: entry.message, ...(source.name && { function: source.name }) });
  }

  private log(entry: LogEntry): void {
    this.worker.log(entry.text);
    this.onLog(entry);
  }

  /** Not for the story, which has the step that threw. */
  private logFailure({ name }: AppFunction, error: unknown): void {
    this.onLog({
      level: "error",
      text: `Executed 'Functions.${name}' (Failed): ${messageOf(error)}`,
      function: name,
    });
  }
}

function describeUnsupported({ name, trigger }: AppFunction): string {
  return `The function "${name}" has a trigger of the type "${trigger.type}", which is unsupported, so it never runs.`;
}
