// The runner's waits. The server keeps them, on message time, so a test can skip them with no fake timers.
import type { WorkerInternals } from "../client/workers/host";

interface QueueName {
  name: string;
  account: { name: string };
}

const fieldsOf = ({ name, account }: QueueName): object => ({
  queue: name,
  account: account.name,
  protocol: "azure",
});

type TimerCallback = () => Promise<void> | void;

interface SharedTimer {
  id: Promise<string>;
  callbacks: Set<TimerCallback>;
}

export class MessageTime {
  /** By their delays. The messages of a batch ask for the same ones at the same moment, and so share them. */
  private readonly beingSet = new Map<number, SharedTimer>();
  private readonly sleepers = new Set<() => void>();

  constructor(
    private readonly worker: WorkerInternals,
    readonly stopping: AbortSignal,
  ) {
    stopping.addEventListener("abort", () => this.sleepers.forEach((wake) => wake()));
  }

  /** Ends the wait early if the app is told to stop. */
  untilStop(wait: () => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.stopping.aborted) return resolve();
      this.sleepers.add(resolve);
      void wait()
        .then(resolve, reject)
        .finally(() => this.sleepers.delete(resolve));
    });
  }

  async sleep(durationMs: number): Promise<void> {
    await this.call({ delay: `${durationMs}ms` });
  }

  /** Or until the worker is told to stop. */
  async untilMessageIn(queue?: QueueName): Promise<void> {
    await this.call(queue ? fieldsOf(queue) : {});
  }

  /** Makes the worker known as a reader of the queue, which the server must not take for idle. */
  async announce(queue: QueueName, maxDeliveries: number): Promise<void> {
    await this.call({ ...fieldsOf(queue), maxDeliveries, delay: "0s" });
  }

  /** Says that time may pass the message's lease. The server would otherwise wait, in case it is still being worked on. */
  async leave(messageId: string): Promise<void> {
    const { transport, id } = this.worker;
    await transport.call("reportWorker", { id, event: "left", text: messageId });
  }

  /** Resolves, once it is set, with the way to cancel it. An advance of the clock waits for its callback. */
  async setTimer(delayMs: number, callback: TimerCallback): Promise<() => void> {
    const timer = this.beingSet.get(delayMs) ?? this.newTimer(delayMs);
    timer.callbacks.add(callback);
    const id = await timer.id;
    return () => {
      if (timer.callbacks.delete(callback) && timer.callbacks.size === 0) this.remove(id);
    };
  }

  private newTimer(delayMs: number): SharedTimer {
    const { transport, id: worker } = this.worker;
    const callbacks = new Set<TimerCallback>();
    const ring = async (id: string): Promise<void> => {
      const due = [...callbacks];
      callbacks.clear();
      await Promise.all(due.map(async (callback) => callback())).finally(() => this.remove(id));
    };
    const set = async (): Promise<string> => {
      const { id } = await transport
        .call("setTimer", { delay: `${delayMs}ms`, worker, background: true })
        .finally(() => this.beingSet.delete(delayMs));
      transport
        .call("waitForTimer", { id })
        .then(
          () => ring(id),
          () => {},
        )
        .catch((error: unknown) => this.worker.crash(error));
      return id;
    };
    const timer = { id: set(), callbacks };
    this.beingSet.set(delayMs, timer);
    return timer;
  }

  /** It is gone already after a reset. */
  private remove(id: string): void {
    this.worker.transport.call("removeTimer", { id }).catch(() => {});
  }

  private async call(input: object): Promise<void> {
    const { transport, id } = this.worker;
    await transport.call("sleepWorker", { id, ...input }).finally(() => this.worker.whileAlive());
  }
}
