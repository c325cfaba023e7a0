import type { Duration } from "../util/duration";
import { millisecondsIn } from "../util/control-error";
import type { NewMessage, SeedQueue } from "../kit/seeds/schemas";
import type {
  Counts,
  MessageFilter,
  MoveOptions,
  Page,
  PageRequest,
  QueueInfo,
  QueueLocation,
} from "../kit/queues/schemas";
import { queueUrl, type UrlSource } from "../kit/queues/url";
import { pagesOf, type QueueView, waitForMessage } from "../kit/queues/waiting";
import { UsageError } from "../util/errors";
import { type Message, withJson } from "./message";
import type { Transport } from "./transport";

export interface WaitOptions {
  /** In real time. The default is 4 seconds, and under `explore` the run's own limit. */
  timeout?: Duration;
}

/** One queue, which need not exist yet. Looking at it changes nothing. */
export class QueueHandle {
  readonly #transport: Transport;
  readonly #urlSource: UrlSource;
  readonly #address: QueueLocation & { queue: string };

  constructor(
    transport: Transport,
    urlSource: UrlSource,
    readonly name: string,
    location: QueueLocation,
  ) {
    this.#transport = transport;
    this.#urlSource = urlSource;
    this.#address = { ...location, queue: name };
  }

  /** As its service's SDK has it, such as an SQS `QueueUrl`. After `connect`, it is Azure's unless the protocol is named. */
  get url(): string {
    return queueUrl(this.#urlSource, this.#address);
  }

  info(): Promise<QueueInfo> {
    return this.#transport.call("getQueue", this.#address);
  }

  async counts(): Promise<Counts> {
    return (await this.info()).counts;
  }

  /** All that fit, or the first `limit`, in order of arrival. Delayed and leased ones are included. */
  async messages({ limit = Infinity, ...filter }: MessageFilter & { limit?: number } = {}): Promise<
    Message[]
  > {
    const found: Message[] = [];
    for await (const page of pagesOf((cursor) =>
      this.page({ ...filter, cursor, limit: Math.min(limit - found.length, 1000) }),
    )) {
      if (found.push(...page) >= limit) break;
    }
    return found;
  }

  async page(request: PageRequest = {}): Promise<Page<Message>> {
    const page = await this.#transport.call("listMessages", { ...this.#address, ...request });
    return { ...page, messages: page.messages.map(withJson) };
  }

  async message(id: string): Promise<Message> {
    return withJson(await this.#transport.call("getMessage", { ...this.#address, id }));
  }

  /** Resolves with the first message that fits. On a timeout, the error shows what the queue holds. */
  async waitFor(
    wanted: ((message: Message) => unknown) | MessageFilter = {},
    options: WaitOptions = {},
  ): Promise<Message> {
    if (typeof wanted === "string")
      throw new UsageError(
        `waitFor takes a function or a filter, such as { search: ${JSON.stringify(wanted)} }.`,
      );
    const view: QueueView = {
      name: this.name,
      info: () => this.info(),
      page: (request) => this.page(request),
      watch: (given, listener) => this.#transport.watch({ ...this.#address, ...given }, listener),
    };
    const [filter, fits] = typeof wanted === "function" ? [{}, wanted] : [wanted, () => true];
    const timeoutMs =
      options.timeout === undefined
        ? this.#transport.call("getInfo", {}).then(
            ({ defaultWaitMs }) => defaultWaitMs,
            () => 0,
          )
        : millisecondsIn(options.timeout, "timeout");
    return withJson(await waitForMessage(view, filter, (message) => fits(withJson(message)), timeoutMs));
  }

  /** Resolves when no message is left, hidden ones included. */
  async waitUntilDrained(options: WaitOptions = {}): Promise<void> {
    await this.#transport.call("waitUntilDrained", { ...this.#address, timeout: timeoutOf(options) });
  }

  async create(settings: Omit<SeedQueue, "messages"> = {}): Promise<void> {
    await this.#transport.call("createQueue", { ...settings, ...this.#address });
  }

  /** Sends all of them or none. Resolves with the number stored, which leaves out a FIFO queue's duplicates. */
  async send(messages: NewMessage | NewMessage[]): Promise<number> {
    return (await this.#transport.call("sendMessages", { ...this.#address, messages: [messages].flat() }))
      .count;
  }

  /** Makes a leased or delayed message ready now. */
  async endLease(id: string): Promise<void> {
    await this.#transport.call("endLease", { ...this.#address, id });
  }

  async deleteMessage(id: string): Promise<void> {
    await this.#transport.call("deleteMessage", { ...this.#address, id });
  }

  /** Resolves with the number moved. */
  async moveTo(queue: string, options: MoveOptions = {}): Promise<number> {
    return (await this.#transport.call("moveMessages", { ...options, ...this.#address, to: queue })).count;
  }

  /** Makes buried messages ready: those with these ids, or all. Resolves with their number. */
  async kick(ids?: string[]): Promise<number> {
    return (await this.#transport.call("kickMessages", { ...this.#address, ids })).count;
  }

  async clear(): Promise<void> {
    await this.#transport.call("clearQueue", this.#address);
  }

  async delete(): Promise<void> {
    await this.#transport.call("deleteQueue", this.#address);
  }
}

export function timeoutOf({ timeout }: WaitOptions): string | undefined {
  return timeout === undefined ? undefined : `${millisecondsIn(timeout, "timeout")}ms`;
}
