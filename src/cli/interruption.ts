import { UsageError } from "../util/errors";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Lets `work` stop at a point of its choice. The same signal a second time ends the process at once. */
export async function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const abort = (name: string): void => controller.abort(new UsageError(`Stopped by ${name}.`));
  for (const name of SIGNALS) process.once(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
