import type { Outcome } from "../../sandbox/outcome";
import { KIB } from "../../util/units";
import type { Output } from "./operations/call";

const BYTES_PER_TRANSACTION = 64 * KIB;

/** What the log says of a request that was answered with 200. A batch with a failed entry counts as refused. */
export function outcomeOf(action: string, output: Output, payloadBytes: number): Outcome {
  const { Messages = [], Failed: failed } = output as {
    Messages?: unknown[];
    Failed?: Record<string, string>[];
  };
  const transactions = Math.max(1, Math.ceil(payloadBytes / BYTES_PER_TRANSACTION));
  const messages = action === "ReceiveMessage" ? Messages.length : undefined;
  if (!failed) return { status: 200, outcome: "OK", messages, transactions };
  const reason = failed.map(({ Id, Message }) => `Entry ${Id} failed: ${Message}`).join(" ");
  return { status: 200, outcome: failed[0]!.Code!, reason, transactions };
}
