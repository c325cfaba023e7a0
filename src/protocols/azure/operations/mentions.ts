import type { Mention, Mentions } from "../../../realm/subject";
import { decodeReceipt } from "../receipts";
import { type Call, queueOf } from "./call";
import { readMessageBody } from "./message-xml";

export const ATTEMPTS: Record<string, Mentions["attempt"] | undefined> = {
  PutMessage: "send",
  GetMessages: "receive",
  UpdateMessage: "renew",
  DeleteMessage: "delete",
};

/** The messages that an operation is about, for fault rules and traces. */
export function mentionsOf(operation: string, callOf: () => Call): Mentions | undefined {
  const attempt = ATTEMPTS[operation];
  const messagesOf = ({ body, address, query }: Call): Mention[] => {
    if (attempt === "receive") return [];
    if (attempt === "send") return [{ text: readMessageBody(body).text }];
    return [{ id: address.segments[2]!.toLowerCase(), token: decodeReceipt(query.required("popreceipt")) }];
  };
  return attempt && { attempt, read: () => ({ queue: queueOf(callOf()), messages: messagesOf(callOf()) }) };
}
