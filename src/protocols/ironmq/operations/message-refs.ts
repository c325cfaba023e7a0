import { type MessageRef, MessageRefs } from "../../../sandbox/request-target";
import { tokenIn } from "../ids";
import { type Call, queueOf } from "./call";
import { claimsOf } from "./settle";
import type { Operation } from "./table";

/** The messages that an operation is about, for fault rules and traces. */
export function messageRefsOf({ attempt, takesText }: Operation, call: Call): MessageRefs | undefined {
  const messages = (): MessageRef[] => {
    if (attempt === "receive") return [];
    if (takesText) return [{ text: call.body.toString() }];
    if (attempt === "send")
      return call.input.list("messages")!.map((entry) => ({ text: entry.text("body") }));
    return claimsOf(call).map(({ id, reservation }) => ({ id, token: tokenIn(reservation) }));
  };
  return attempt && new MessageRefs(attempt, () => ({ queue: queueOf(call), messages: messages() }));
}
