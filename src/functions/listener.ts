// One queue trigger, as the host's listener runs it: batches, leases, retries and poison.
import { isDotnetBase64 } from "../util/base64";
import { randomUUID } from "../util/random";
import { MINUTE, SECOND } from "../util/units";
import type { HostOptions } from "./host-options";
import type { MessageTime } from "./message-time";
import { type QueueClient, type QueueMessage, StorageError } from "./queue-client";
import type { LogLevel } from "./types";

const LEASE_MS = 10 * MINUTE;
const MIN_RENEWAL_MS = MINUTE;
const MIN_BACK_OFF_MS = 100;
const MAX_QUEUE_NAME_LENGTH = 63;
const POISON_SUFFIX = "-poison";
const QUEUE_GONE = ["QueueNotFound", "QueueBeingDeleted", "QueueDisabled"];
const MESSAGE_LOST = [...QUEUE_GONE, "MessageNotFound", "PopReceiptMismatch"];

/** "abandoned": the runner could not make it, so the message is left as it is. */
export type AttemptResult = "succeeded" | "failed" | "abandoned";

export interface Trigger {
  queue: QueueClient;
  /** Another queue of the same account. */
  sibling(name: string): QueueClient;
  run(message: QueueMessage, body: Buffer): Promise<AttemptResult>;
  log(level: LogLevel, text: string): void;
}

export function encodeMessage(body: Buffer, { isBase64 }: HostOptions): string {
  return body.toString(isBase64 ? "base64" : "utf8");
}

export class QueueListener {
  private readonly queue: QueueClient;
  private readonly poisonQueue: QueueClient | undefined;
  private readonly running = new Set<Promise<void>>();
  private queueExists = false;

  constructor(
    private readonly trigger: Trigger,
    private readonly options: HostOptions,
    private readonly time: MessageTime,
  ) {
    const { name } = (this.queue = trigger.queue);
    const hasPoison = !name.endsWith(POISON_SUFFIX) && (name + POISON_SUFFIX).length <= MAX_QUEUE_NAME_LENGTH;
    this.poisonQueue = hasPoison ? trigger.sibling(name + POISON_SUFFIX) : undefined;
  }

  /** Resolves once it has stopped and its messages are finished. `onFatal` hears of an error that would end the host. */
  async run(onFatal: (error: unknown) => void): Promise<void> {
    const { newBatchThreshold, maxPollingIntervalMs } = this.options;
    const { time } = this;
    for (let failures = 0; !time.stopping.aborted;) {
      const batch = await this.poll();
      failures = batch ? 0 : failures + 1;
      for (const [message, body] of batch ?? []) {
        const work: Promise<void> = this.process(message, body)
          .catch(onFatal)
          .finally(() => this.running.delete(work));
        this.running.add(work);
      }
      const backOffMs = Math.min(MIN_BACK_OFF_MS * 2 ** (failures - 1), maxPollingIntervalMs);
      if (!batch) await time.untilStop(() => time.sleep(backOffMs));
      // The host would poll on, less and less often. That can only make it later.
      else if (batch.length === 0) await time.untilStop(() => time.untilMessageIn(this.queue));
      else while (this.running.size > newBatchThreshold) await Promise.race(this.running);
    }
    await Promise.all(this.running);
  }

  /** Undefined after an error that may pass. */
  private async poll(): Promise<[QueueMessage, Buffer][] | undefined> {
    const { batchSize, isBase64 } = this.options;
    const requestId = randomUUID();
    try {
      if (!(this.queueExists ||= await this.queue.exists(requestId))) return [];
      const batch: [QueueMessage, Buffer][] = [];
      for (const message of await this.queue.receive(batchSize, LEASE_MS, requestId)) {
        const text = message.MessageText;
        if (!isBase64 || isDotnetBase64(text))
          batch.push([message, Buffer.from(text, isBase64 ? "base64" : "utf8")]);
        else await this.refuseUndecoded(message, requestId);
      }
      return batch;
    } catch (error) {
      this.queueExists = false;
      if (hasCode(error, QUEUE_GONE)) return [];
      if (isServersFault(error)) return undefined;
      throw error;
    }
  }

  private refuseUndecoded(message: QueueMessage, requestId: string): Promise<void> {
    const warning = `Message decoding has failed! Check MessageEncoding settings. MessageId=${message.MessageId}.`;
    this.trigger.log("warning", warning);
    return this.moveToPoison(message, message.MessageText, requestId);
  }

  private async process(message: QueueMessage, body: Buffer): Promise<void> {
    const { maxDequeueCount, retryDelayMs } = this.options;
    const count = Number(message.DequeueCount);
    if (count <= maxDequeueCount) {
      const stopRenewing = await this.keepLeased(message);
      const result = await this.trigger.run(message, body);
      await stopRenewing();
      if (result === "abandoned") return;
      if (result === "succeeded") return this.queue.delete(message).catch(ignoreIfLost);
    }
    // With nowhere to set it aside it keeps its lease, or it would fail in a tight loop.
    if (!this.poisonQueue || count >= maxDequeueCount)
      return this.moveToPoison(message, encodeMessage(body, this.options));
    await this.queue.hide(message, retryDelayMs).catch(ignoreIfLost);
    // Without a delay it may have come back to us already.
    if (retryDelayMs >= SECOND) await this.time.leave(message.MessageId);
  }

  private async moveToPoison(message: QueueMessage, text: string, requestId?: string): Promise<void> {
    if (!this.poisonQueue) return this.time.leave(message.MessageId);
    this.trigger.log(
      "warning",
      `Message has reached MaxDequeueCount of ${this.options.maxDequeueCount}. Moving message to queue '${this.poisonQueue.name}'.`,
    );
    await this.poisonQueue.send(text, requestId);
    await this.queue.delete(message, requestId).catch(ignoreIfLost);
  }

  /** Resolves with the way to stop. That waits for a renewal under way, which changes the receipt. */
  private async keepLeased(message: QueueMessage): Promise<() => Promise<void>> {
    let renewal = Promise.resolve();
    let cancel: () => void;
    const renewAfter = async (failures: number): Promise<void> => {
      const delayMs = Math.max(MIN_RENEWAL_MS, Math.floor(LEASE_MS / 2 / (failures + 1)));
      const renew = (): Promise<void> =>
        this.queue.hide(message, LEASE_MS).then(
          () => renewAfter(0),
          (error: unknown) => (isServersFault(error) ? renewAfter(failures + 1) : ignoreIfLost(error)),
        );
      cancel = await this.time.setTimer(delayMs, () => (renewal = renew()));
    };
    await renewAfter(0);
    return async () => {
      cancel();
      await renewal;
      cancel();
    };
  }
}

function hasCode(error: unknown, codes: string[]): boolean {
  return error instanceof StorageError && codes.includes(error.code!);
}

function isServersFault(error: unknown): boolean {
  return error instanceof StorageError && error.status >= 500;
}

function ignoreIfLost(error: unknown): void {
  if (!hasCode(error, MESSAGE_LOST)) throw error;
}
