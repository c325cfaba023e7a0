import { type MessageAction, type MessageRef, MessageRefs } from "../../../sandbox/request-target";
import type { SqsParameters } from "../input";
import { decodeReceipt } from "../receipts";
import { entriesOf } from "./batch";
import { type SqsCall, queueOf } from "./call";

export const ATTEMPTS: Record<string, MessageAction | undefined> = {
  SendMessage: "send",
  ReceiveMessage: "receive",
  ChangeMessageVisibility: "renew",
  DeleteMessage: "delete",
};

/** The messages that an operation is about, for fault rules and traces. */
export function messageRefsOf(operation: string, callOf: () => SqsCall): MessageRefs | undefined {
  const isBatch = operation.endsWith("Batch");
  const attempt = ATTEMPTS[isBatch ? operation.slice(0, -"Batch".length) : operation];
  const read: MessageRefs["read"] = () => {
    const call = callOf();
    const queue = queueOf(call);
    const inputs = attempt === "receive" ? [] : isBatch ? entriesOf(call) : [call.input];
    return { queue, messages: inputs.map((input) => refIn(input, queue.name)) };
  };
  return attempt && new MessageRefs(attempt, read, isBatch);
}

function refIn(input: SqsParameters, queueName: string): MessageRef {
  const handle = input.text("ReceiptHandle");
  if (handle === undefined) return { text: input.text("MessageBody") };
  try {
    const { messageId: id, token } = decodeReceipt(queueName, handle);
    return { id, token };
  } catch {
    return {};
  }
}
