import type { Outcome } from "../http/realm";
import type { Output } from "./operations/call";

/** What the log says of a request that was answered with 200. A batch with a failed entry counts as refused. */
export function outcomeOf(action: string, output: Output): Outcome {
  const { Messages = [], Failed: failed } = output as {
    Messages?: unknown[];
    Failed?: Record<string, string>[];
  };
  if (!failed)
    return {
      status: 200,
      outcome: "OK",
      messages: action === "ReceiveMessage" ? Messages.length : undefined,
    };
  const reason = failed.map(({ Id, Message }) => `Entry ${Id} failed: ${Message}`).join(" ");
  return { status: 200, outcome: failed[0]!.Code!, reason };
}
