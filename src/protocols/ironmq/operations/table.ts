import { type MessageAction, type MessageRef, MessageRefs } from "../../../sandbox/request-target";
import { tokenIn } from "../ids";
import type { RequestFields } from "../input";
import { type IronMqCall, type ResponseBody, queueOf } from "./call";
import { getMessage, peekMessages, postMessages, postWebhook, reserveMessages } from "./messages";
import { clearMessages, deleteQueue, getQueue, listQueues, putQueue, updateQueue } from "./queues";
import { claimsOf, deleteMessages, releaseMessage, touchMessage } from "./settle";
import { addSubscribers, getPushStatuses, removeSubscribers, replaceSubscribers } from "./subscribers";

export interface Operation {
  name: string;
  run: (call: IronMqCall) => ResponseBody | Promise<ResponseBody>;
  /** Of success, if not 200. */
  status?: number;
  attempt?: MessageAction;
  /** Its body is not JSON. */
  takesText?: boolean;
  /** For one that shares its path and method with the next. */
  appliesTo?: (input: RequestFields) => boolean;
}

type Routes = Record<string, Record<string, Operation[]>>;

/** By the path after /queues, and then by method. Express tries them in order, so the busiest come first. */
const TABLE = {
  "/:queue/messages": {
    POST: [{ name: "PostMessages", run: postMessages, status: 201, attempt: "send" }],
    GET: [{ name: "PeekMessages", run: peekMessages }],
    DELETE: [
      // Even a null or empty list, which clients send for an empty batch, must not clear the queue.
      {
        name: "DeleteMessages",
        run: deleteMessages,
        attempt: "delete",
        appliesTo: ({ fields }) => "ids" in fields,
      },
      { name: "ClearMessages", run: clearMessages },
    ],
  },
  "/:queue/messages/:id": {
    GET: [{ name: "GetMessage", run: getMessage }],
    DELETE: [{ name: "DeleteMessage", run: deleteMessages, attempt: "delete" }],
  },
  "/:queue/reservations": { POST: [{ name: "ReserveMessages", run: reserveMessages, attempt: "receive" }] },
  "/:queue/messages/:id/touch": { POST: [{ name: "TouchMessage", run: touchMessage, attempt: "renew" }] },
  "/:queue/messages/:id/release": {
    POST: [{ name: "ReleaseMessage", run: releaseMessage, attempt: "renew" }],
  },
  "/:queue/messages/:id/subscribers": { GET: [{ name: "GetPushStatuses", run: getPushStatuses }] },
  "/:queue/webhook": {
    POST: [{ name: "PostWebhook", run: postWebhook, status: 201, attempt: "send", takesText: true }],
  },
  "/:queue/subscribers": {
    POST: [{ name: "AddSubscribers", run: addSubscribers }],
    PUT: [{ name: "ReplaceSubscribers", run: replaceSubscribers }],
    DELETE: [{ name: "RemoveSubscribers", run: removeSubscribers }],
  },
  "/:queue": {
    GET: [{ name: "GetQueue", run: getQueue }],
    PUT: [{ name: "CreateQueue", run: putQueue }],
    PATCH: [{ name: "UpdateQueue", run: updateQueue }],
    DELETE: [{ name: "DeleteQueue", run: deleteQueue }],
  },
  "": { GET: [{ name: "ListQueues", run: listQueues }] },
} as const satisfies Routes;
export const ROUTES: Routes = TABLE;

type ValuesOf<Each> = Each extends unknown ? Each[keyof Each] : never;
export type OperationName = ValuesOf<ValuesOf<typeof TABLE>>[number]["name"];

export const OPERATIONS = Object.values(ROUTES).flatMap((methods) => Object.values(methods).flat());

/** The messages that an operation is about, for fault rules and traces. */
export function messageRefsOf({ attempt, takesText }: Operation, call: IronMqCall): MessageRefs | undefined {
  const messages = (): MessageRef[] => {
    if (attempt === "receive") return [];
    if (takesText) return [{ text: call.body.toString() }];
    if (attempt === "send")
      return call.input.list("messages")!.map((entry) => ({ text: entry.text("body") }));
    return claimsOf(call).map(({ id, reservation }) => ({ id, token: tokenIn(reservation) }));
  };
  return attempt && new MessageRefs(attempt, () => ({ queue: queueOf(call), messages: messages() }));
}
