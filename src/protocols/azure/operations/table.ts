import type { MessageAction } from "../../../sandbox/request-target";
import { type Address, type ResourceKind, resourceOf } from "../address";
import { AzureError, explained, invalidParameter } from "../errors";
import type { AzureRequest } from "../request";
import type { AzureResult } from "../response";
import type { VersionedFeature } from "../versions";
import { getQueueAcl, setQueueAcl } from "./acl";
import type { AzureCall } from "./call";
import { getUserDelegationKey } from "./delegation-key";
import { listQueues } from "./list-queues";
import * as messages from "./messages";
import { createQueue, deleteQueue, getQueueMetadata, setQueueMetadata } from "./queues";
import { getServiceProperties, getServiceStats, setServiceProperties } from "./service-properties";

export interface Operation {
  name: string;
  /** Methods, resource, and the value of `comp` or "peekonly". */
  route: [methods: string[], resource: ResourceKind, selector?: string];
  run(call: AzureCall): AzureResult;
  attempt?: MessageAction;
  /** Any one of these letters allows it. Without letters, that kind of SAS never does. */
  accountSas?: string;
  serviceSas?: string;
  bearerOnly?: true;
  /** Offered by the secondary endpoint too. */
  readOnly?: true;
  since?: VersionedFeature;
}

/** The one place that says what a request is. Routing, authorization, faults and logs all read it. */
// prettier-ignore
const TABLE = [
  { name: "PutMessage", route: [["POST"], "messages"], run: messages.putMessage, attempt: "send", accountSas: "a", serviceSas: "a" },
  { name: "GetMessages", route: [["GET"], "messages"], run: messages.getMessages, attempt: "receive", accountSas: "p", serviceSas: "p" },
  { name: "PeekMessages", route: [["GET"], "messages", "peekonly"], run: messages.peekMessages, accountSas: "r", serviceSas: "r", readOnly: true },
  { name: "ClearMessages", route: [["DELETE"], "messages"], run: messages.clearMessages, accountSas: "d" },
  { name: "UpdateMessage", route: [["PUT"], "message"], run: messages.updateMessage, attempt: "renew", accountSas: "u", serviceSas: "u" },
  { name: "DeleteMessage", route: [["DELETE"], "message"], run: messages.deleteMessage, attempt: "delete", accountSas: "p", serviceSas: "p" },
  { name: "CreateQueue", route: [["PUT"], "queue"], run: createQueue, accountSas: "cw" },
  { name: "DeleteQueue", route: [["DELETE"], "queue"], run: deleteQueue, accountSas: "d" },
  { name: "GetQueueMetadata", route: [["GET", "HEAD"], "queue", "metadata"], run: getQueueMetadata, accountSas: "r", serviceSas: "r", readOnly: true },
  { name: "SetQueueMetadata", route: [["PUT"], "queue", "metadata"], run: setQueueMetadata, accountSas: "w" },
  { name: "GetQueueAcl", route: [["GET", "HEAD"], "queue", "acl"], run: getQueueAcl, readOnly: true, since: "accessPolicies" },
  { name: "SetQueueAcl", route: [["PUT"], "queue", "acl"], run: setQueueAcl, since: "accessPolicies" },
  { name: "ListQueues", route: [["GET"], "service", "list"], run: listQueues, accountSas: "l", readOnly: true },
  { name: "GetServiceProperties", route: [["GET"], "service", "properties"], run: getServiceProperties, accountSas: "r", readOnly: true },
  { name: "SetServiceProperties", route: [["PUT"], "service", "properties"], run: setServiceProperties, accountSas: "w" },
  { name: "GetServiceStats", route: [["GET"], "service", "stats"], run: getServiceStats, accountSas: "r", readOnly: true, since: "serviceStats" },
  { name: "GetUserDelegationKey", route: [["POST"], "service", "userdelegationkey"], run: getUserDelegationKey, bearerOnly: true, since: "userDelegation" },
] as const satisfies Operation[];
export const OPERATIONS: readonly Operation[] = TABLE;
export type OperationName = (typeof TABLE)[number]["name"];

/** Express tries them in order, so the busiest come first. */
export const PATHS: Record<ResourceKind, string> = {
  messages: "/:queue/messages",
  message: "/:queue/messages/:id",
  queue: "/:queue",
  service: "/",
};

/** What tells the operations on one resource apart. Null fits none. */
export function selectorOf({ query }: AzureRequest, resource: ResourceKind): string | undefined | null {
  const comp = query.get("comp")?.toLowerCase();
  if (comp !== undefined) return comp === "peekonly" ? null : comp;
  const peekOnly = (resource === "messages" && query.get("peekonly")?.toLowerCase()) || "false";
  return peekOnly === "true" ? "peekonly" : peekOnly === "false" ? undefined : null;
}

/** Says why no route took the request. */
export function refuseUnrouted(request: AzureRequest, address: Address): never {
  const resource = resourceOf(address);
  const comp = request.query.get("comp") ?? "";
  if (resource === "messages" && !comp) request.query.boolean("peekonly");
  const selector = selectorOf(request, resource);
  const allowed = OPERATIONS.flatMap(({ route }) =>
    route[1] === resource && route[2] === selector ? route[0] : [],
  ).join();
  if (!allowed) throw invalidParameter("comp", comp, "", `no operation on this resource has comp=${comp}`);
  throw new AzureError("UnsupportedHttpVerb", {
    headers: ["Allow", allowed],
    reason: `Allowed here: ${allowed}.`,
  });
}

export function checkRoute(
  { method, query }: AzureRequest,
  { route: [, resource, selector] }: Operation,
): void {
  const restype = query.get("restype");
  if (restype !== undefined && (resource !== "service" || restype.toLowerCase() !== "service")) {
    throw invalidParameter("restype", restype, "", `restype=${restype} is not part of the Queue service.`);
  }
  if (restype === undefined && resource === "service" && selector !== "list") query.required("restype");
  // Delete Message with an empty id must not clear the queue.
  if (method === "DELETE" && resource !== "message" && query.values.has("popreceipt")) {
    throw explained("InvalidUri", "The request has a pop receipt but no message id.");
  }
}
