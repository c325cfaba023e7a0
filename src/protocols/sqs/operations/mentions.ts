import { type Attempt, type Mention, Mentions } from "../../../realm/subject";
import type { Input } from "../input";
import { decodeReceipt } from "../receipts";
import { entriesOf } from "./batch";
import { type Call, queueOf } from "./call";

export const ATTEMPTS: Record<string, Attempt | undefined> = {
  SendMessage: "send",
  ReceiveMessage: "receive",
  ChangeMessageVisibility: "renew",
  DeleteMessage: "delete",
};

/** The messages that an operation is about, for fault rules and traces. */
export function mentionsOf(operation: string, callOf: () => Call): Mentions | undefined {
  const isBatch = operation.endsWith("Batch");
  const attempt = ATTEMPTS[isBatch ? operation.slice(0, -"Batch".length) : operation];
  const read: Mentions["read"] = () => {
    const call = callOf();
    const queue = queueOf(call);
    const inputs = attempt === "receive" ? [] : isBatch ? entriesOf(call) : [call.input];
    return { queue, messages: inputs.map((input) => mentionIn(input, queue.name)) };
  };
  return attempt && new Mentions(attempt, read, isBatch);
}

function mentionIn(input: Input, queueName: string): Mention {
  const handle = input.text("ReceiptHandle");
  if (handle === undefined) return { text: input.text("MessageBody") };
  try {
    const { messageId: id, token } = decodeReceipt(queueName, handle);
    return { id, token };
  } catch {
    return {};
  }
}
