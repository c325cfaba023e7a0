// The host's part of one function: its bindings, its time limit, and the steps that the explorer sees.
import type { WorkerInternals } from "../client/workers/host";
import { checkQueueName } from "../protocols/azure/model";
import { deferred } from "../util/deferred";
import { messageOf, UsageError } from "../util/errors";
import { utf8Of } from "../util/utf8";
import type {
  Binding,
  CoreLog,
  InvocationResponse,
  RegisteredFunction,
  Registrations,
  TypedData,
} from "./core";
import { formatTimeSpan, type HostOptions } from "./host-options";
import { invokeHandler, UnsupportedError } from "./invocation";
import { parsed } from "./json";
import { encodeMessage } from "./listener";
import type { MessageTime } from "./message-time";
import { messagesIn, typedDataOf, valueOf } from "./output-messages";
import type { QueueClient } from "./queue-client";
import type { Settings } from "./settings";
import type { StorageAccount } from "./storage-account";
import { fillExpressions, type TriggerData } from "./trigger-data";
import type { BindingStub, FunctionInfo } from "./types";

/** What the functions of one start of an app share. */
export interface HostServices {
  worker: WorkerInternals;
  time: MessageTime;
  settings: Settings;
  options: HostOptions;
  registrations: Registrations;
  stubs: Record<string, BindingStub>;
  queueOf(account: StorageAccount, name: string): QueueClient;
  log(source: { name: string; context?: unknown }, ...entry: Parameters<CoreLog>): void;
}

const RETURN_BINDING = "$return";
/** What the library adds to the options that the app gave a binding. */
const LIBRARY_FIELDS = ["type", "direction", "name", "properties"];
const STATE_BY_TRIGGER: Record<string, FunctionInfo["state"]> = {
  queuetrigger: "listening",
  httptrigger: "invokable",
  timertrigger: "invokable",
};

export const isOfType = ({ type }: Binding, name: string): boolean =>
  type.toLowerCase() === name.toLowerCase();

export class AppFunction {
  readonly name: string;
  readonly trigger: Binding;
  readonly state: FunctionInfo["state"];
  private readonly triggerName: string;
  private readonly bindings: Record<string, Binding>;

  constructor(
    private readonly registered: RegisteredFunction,
    private readonly host: HostServices,
  ) {
    ({ name: this.name, bindings: this.bindings } = registered.metadata);
    [this.triggerName, this.trigger] = Object.entries(this.bindings).find(([, { type }]) =>
      /trigger$/i.test(type),
    )!;
    const isAllowed = host.options.allowedFunctions?.includes(this.name.toLowerCase()) ?? true;
    const isDisabled = !isAllowed || host.settings.isDisabled(this.name);
    this.state = isDisabled
      ? "disabled"
      : (STATE_BY_TRIGGER[this.trigger.type.toLowerCase()] ?? "unsupported");
  }

  /** The queues whose names are known before it runs. It throws for what would keep the host from starting it. */
  fixedQueues(): { queue: string; original: string; account: StorageAccount }[] {
    const queueBindings = Object.values(this.bindings).filter((one) => /^queue(Trigger)?$/i.test(one.type));
    try {
      return queueBindings.flatMap((binding) => {
        const accounts = this.host.settings.accountOf(binding.connection as string);
        const isFixed = binding === this.trigger || !this.queueNameOf(binding).includes("{");
        return isFixed ? { queue: this.queueOf(binding).name, ...accounts } : [];
      });
    } catch (error) {
      throw new UsageError(`The function "${this.name}" cannot start: ${messageOf(error)}`);
    }
  }

  queueOf(binding: Binding, trigger?: TriggerData): QueueClient {
    const template = this.queueNameOf(binding);
    const name = (trigger ? fillExpressions(template, this.name, trigger.metadata) : template).toLowerCase();
    try {
      checkQueueName(name);
    } catch (error) {
      throw new Error(`"${name}" is no name for a queue. ${(error as { reason?: string }).reason}`, {
        cause: error,
      });
    }
    return this.host.queueOf(this.host.settings.accountOf(binding.connection as string).account, name);
  }

  /** One attempt, with its outputs. Resolves with its HTTP response, if it has one. */
  async run(trigger: TriggerData): Promise<TypedData | undefined> {
    const { time, options } = this.host;
    const timeout = deferred<never>();
    let hasTimedOut = false;
    const timeUp = (): void => {
      hasTimedOut = true;
      const limit = formatTimeSpan(options.functionTimeoutMs);
      timeout.reject(new Error(`Timeout value of ${limit} was exceeded by function: Functions.${this.name}`));
    };
    const inputData = [{ name: this.triggerName, data: trigger.input }, ...(await this.readInputs(trigger))];
    let response: InvocationResponse;
    await this.host.worker.step(this.name, trigger.shown, async () => {
      const cancel =
        options.functionTimeoutMs < Infinity && (await time.setTimer(options.functionTimeoutMs, timeUp));
      try {
        const request = { inputData, triggerMetadata: trigger.metadata };
        const invocation = invokeHandler(
          this.host.registrations,
          this.registered,
          request,
          (context, ...entry) => {
            if (!hasTimedOut) this.host.log({ name: this.name, context }, ...entry);
          },
        );
        response = await Promise.race([invocation, timeout.promise]);
      } finally {
        if (cancel) cancel();
      }
    });
    return this.writeOutputs(response!, trigger);
  }

  private queueNameOf({ queueName }: Binding): string {
    return this.host.settings.fill(typeof queueName === "string" ? queueName : "");
  }

  private async readInputs(trigger: TriggerData): Promise<{ name: string; data: TypedData | undefined }[]> {
    const inputs = [];
    for (const [name, binding] of Object.entries(this.bindings))
      if (binding.direction === "in" && binding !== this.trigger)
        inputs.push({ name, data: typedDataOf(await this.stubFor(binding, trigger)()) });
    return inputs;
  }

  /** The bindings are written side by side, and a failure undoes nothing. */
  private async writeOutputs(
    { outputData = [], returnValue }: InvocationResponse,
    trigger: TriggerData,
  ): Promise<TypedData | undefined> {
    const outputs = [{ name: RETURN_BINDING, data: returnValue }, ...outputData].flatMap(({ name, data }) =>
      data && this.bindings[name] ? { binding: this.bindings[name], data } : [],
    );
    const writes = outputs
      .filter(({ binding }) => !isOfType(binding, "http"))
      .map(({ binding, data }) =>
        isOfType(binding, "queue")
          ? () => this.send(binding, data, trigger)
          : this.stubFor(binding, trigger, data),
      );
    const results = await Promise.allSettled(writes.map((write) => write()));
    for (const result of results) if (result.status === "rejected") throw result.reason;
    return outputs.find(({ binding }) => isOfType(binding, "http"))?.data;
  }

  private async send(binding: Binding, data: TypedData, trigger: TriggerData): Promise<void> {
    const queue = this.queueOf(binding, trigger);
    for (const body of messagesIn(data)) {
      const text = utf8Of(body);
      await this.host.worker.step(
        `${this.name}.output`,
        [queue.name, text === undefined ? body : parsed(text)],
        () => queue.send(encodeMessage(body, this.host.options)),
      );
    }
  }

  /** Returns the step that calls it. */
  private stubFor(binding: Binding, trigger: TriggerData, data?: TypedData): () => Promise<unknown> {
    const { type, direction } = binding;
    const given = Object.entries(binding).filter(([name]) => !LIBRARY_FIELDS.includes(name));
    const stub = Object.entries(this.host.stubs).find(([name]) => isOfType(binding, name))?.[1];
    if (!stub)
      throw new UnsupportedError(
        `The function "${this.name}" uses an ${direction}put binding of the type "${type}", which is unsupported. ` +
          `Give a stand-in for it with the option "bindings", or disable the function.`,
      );
    return async () => {
      const fill = (text: string): string =>
        fillExpressions(this.host.settings.fill(text), this.name, trigger.metadata);
      const options = Object.fromEntries(
        given.map(([name, value]) => [name, typeof value === "string" ? fill(value) : value]),
      );
      const use = { direction, options, ...(data && { value: valueOf(data) }) };
      return this.host.worker.step(`${this.name}.${type}`, data ? [use.value] : [], () => stub(use));
    };
  }
}
