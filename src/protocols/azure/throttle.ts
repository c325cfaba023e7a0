import { realNow } from "../../util/real-time";
import { SECOND } from "../../util/units";
import { AzureError } from "./errors";

const MESSAGES_PER_QUEUE = 2000;
const MESSAGES_PER_ACCOUNT = 20_000;

/** Azure's scalability targets, per second of real time: a frozen message clock must not throttle for ever. */
export class Throttle {
  private windowStart = -Infinity;
  /** By "account" and by "account/queue". */
  private readonly used = new Map<string, number>();

  constructor(private readonly now: () => number = realNow) {}

  /** Counts one message, or throws. `queue` is empty for an operation that is not about messages. */
  admit(account: string, queue: string): void {
    if (Math.abs(this.now() - this.windowStart) >= SECOND) {
      this.windowStart = this.now();
      this.used.clear();
    }
    this.refuseAt(account, MESSAGES_PER_ACCOUNT, "account");
    if (queue) this.refuseAt(`${account}/${queue}`, MESSAGES_PER_QUEUE, "queue");
    this.count(account, queue, 1);
  }

  count(account: string, queue: string, messages: number): void {
    for (const key of queue ? [account, `${account}/${queue}`] : [account]) {
      this.used.set(key, (this.used.get(key) ?? 0) + messages);
    }
  }

  private refuseAt(key: string, limit: number, scope: string): void {
    if ((this.used.get(key) ?? 0) < limit) return;
    throw new AzureError("ServerBusy", {
      reason: `The ${scope} is past ${limit} messages a second (--strict).`,
    });
  }
}
