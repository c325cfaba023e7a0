import { type Attempt, type MessageRef, MessageRefs } from "../../../sandbox/request-target";
import { decodeReceipt } from "../receipts";
import { type Call, queueOf } from "./call";
import { readMessageBody } from "./message-xml";

export const ATTEMPTS: Record<string, Attempt | undefined> = {
  PutMessage: "send",
  GetMessages: "receive",
  UpdateMessage: "renew",
  DeleteMessage: "delete",
};

/** The messages that an operation is about, for fault rules and traces. */
export function messageRefsOf(operation: string, call: Call): MessageRefs | undefined {
  const attempt = ATTEMPTS[operation];
  return (
    attempt && new MessageRefs(attempt, () => ({ queue: queueOf(call), messages: messagesOf(attempt, call) }))
  );
}

function messagesOf(attempt: Attempt, { body, address, query }: Call): MessageRef[] {
  if (attempt === "receive") return [];
  if (attempt === "send") return [{ text: readMessageBody(body).text }];
  return [{ id: address.segments[2]!.toLowerCase(), token: decodeReceipt(query.required("popreceipt")) }];
}
