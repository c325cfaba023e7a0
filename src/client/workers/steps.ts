// One start of a worker reports its steps here, and does with each what the server says.
import { messageOf } from "../../util/errors";
import { shorten } from "../../util/log";
import { builtin } from "../../util/node";
import type { Transport } from "../transport";
import type { WorkerProcess } from "./process";
import type { StepRunner } from "./watch";

const { inspect } = builtin("node:util");
const TEXT_SHOWN = 100;
const NEVER = (): Promise<never> => new Promise(() => {});

/** What a step throws under `failed-step` and `lost-result`. */
export class InjectedError extends Error {
  override readonly name = "InjectedError";
}

function shown(values: unknown[]): string {
  const options = { depth: 2, breakLength: Infinity, maxArrayLength: 10, maxStringLength: TEXT_SHOWN };
  return shorten(
    values
      .map((value) =>
        typeof value === "string" ? JSON.stringify(shorten(value, TEXT_SHOWN)) : inspect(value, options),
      )
      .join(", "),
    TEXT_SHOWN,
  );
}

export class StepReporter implements StepRunner {
  constructor(
    private readonly transport: Transport,
    private readonly process: WorkerProcess,
    readonly asyncNames: Set<string>,
  ) {}

  get isDead(): boolean {
    return this.process.isDead;
  }

  async run(name: string, args: unknown[], work: () => unknown, hasBegun = false): Promise<unknown> {
    const { transport } = this;
    const request = { id: this.process.id!, name: shorten(name, 190), detail: shown(args), hasBegun };
    const { step, action, message } = await this.whileAlive(() => transport.call("beginStep", request));
    if (action === "halt") return NEVER();
    let result: unknown;
    try {
      if (action !== "fail") result = await work();
    } catch (error) {
      await this.whileAlive(() =>
        transport.call("endStep", { step, error: shorten(messageOf(error), TEXT_SHOWN) }),
      );
      throw error;
    }
    await this.whileAlive(() =>
      transport.call("endStep", { step, result: result === undefined ? undefined : shown([result]) }),
    );
    if (action !== "run") throw new InjectedError(message);
    return result;
  }

  /** A dead worker's code never goes on. */
  private async whileAlive<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.isDead) return NEVER();
    try {
      return await call();
    } finally {
      if (this.isDead) await NEVER();
    }
  }
}
