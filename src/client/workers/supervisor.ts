// Does to each worker what the server orders, whether it is a function in this process or a program of its own.
import type { InputOf } from "../../api/operations";
import type { WorkerInfo } from "../../api/schemas";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { SECOND } from "../../util/units";
import type { Transport } from "../transport";

/** How long a worker that the test stops may take. */
const GRACE_MS = 2 * SECOND;

/** One start of a worker. */
export interface RunningWorker {
  /** Tells it to stop. The server holds its call back until this has resolved. */
  shutDown(): Promise<void> | void;
  /** Resolves with the error that it died of, if any. */
  ended: Promise<string | undefined>;
  end(): void;
}

export class Supervisor {
  /** Once it is set, none is started again, and the caller ends those that are left. */
  isOver = false;

  constructor(private readonly transport: Transport) {}

  /** Starts it again for as long as the server gives it a next start. `stopping` stops it for good. */
  async supervise(
    first: WorkerInfo,
    begin: (info: WorkerInfo) => RunningWorker,
    stopping?: Promise<void>,
  ): Promise<void> {
    let current: { id: string; start: RunningWorker } | undefined;
    let grace: NodeJS.Timeout | undefined;
    let isStopping = false;
    const stop = (): void => {
      isStopping = true;
      if (!current) return;
      const { id, start } = current;
      this.report({ id, event: "stopping" });
      void start.shutDown();
      grace = setTimeout(() => start.end(), GRACE_MS);
    };
    void stopping?.then(stop);
    for (let info: WorkerInfo | undefined = first; info && !this.isOver;) {
      const id: string = info.id;
      current = { id, start: begin(info) };
      if (isStopping) stop();
      void this.obey(id, current.start);
      const error: string | undefined = await current.start.ended;
      current = undefined;
      clearTimeout(grace);
      info = (await this.transport.call("reportWorker", { id, event: "ended", error }).catch(() => undefined))
        ?.next;
    }
  }

  report(report: InputOf<"reportWorker">): void {
    this.transport.call("reportWorker", report).catch(() => {});
  }

  private async obey(id: string, start: RunningWorker): Promise<void> {
    try {
      const { order } = await this.transport.call("waitForOrder", { id });
      if (order === "shutdown") {
        await start.shutDown();
        await this.transport.call("waitForOrder", { id, after: order });
      }
    } catch {
      // The emulator has gone, and its workers go with it.
    }
    if (!this.isOver) start.end();
  }
}
