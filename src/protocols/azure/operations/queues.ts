import { SECOND } from "../../../util/units";
import { AzureError } from "../errors";
import { isSameMetadata, metadataFromHeaders, metadataToHeaders } from "../metadata";
import type { AzureResult } from "../response";
import { type AzureCall, queueOf } from "./call";

const NAME_BLOCKED_MS = 30 * SECOND;

export function createQueue({ request, queues, queueName, strict }: AzureCall): AzureResult {
  const metadata = metadataFromHeaders(request.incoming.rawHeaders);
  const existing = queues.get(queueName);
  if (existing) {
    if (isSameMetadata(existing.attributes.metadata, metadata)) return { status: 204 };
    throw new AzureError("QueueAlreadyExists", { reason: "The queue exists with different metadata." });
  }
  if (strict && queues.wasDeletedWithin(queueName, NAME_BLOCKED_MS))
    throw new AzureError("QueueBeingDeleted");
  queues.create(queueName, { metadata, policies: [] });
  return { status: 201 };
}

export function deleteQueue(call: AzureCall): AzureResult {
  call.queues.delete(queueOf(call));
  return { status: 204 };
}

export function getQueueMetadata(call: AzureCall): AzureResult {
  const queue = queueOf(call);
  const { ready, delayed, leased } = queue.counts();
  const count = ["x-ms-approximate-messages-count", String(ready + delayed + leased)];
  return { status: 200, headers: [...count, ...metadataToHeaders(queue.attributes.metadata)] };
}

export function setQueueMetadata(call: AzureCall): AzureResult {
  const metadata = metadataFromHeaders(call.request.incoming.rawHeaders);
  const queue = queueOf(call);
  queue.setAttributes({ ...queue.attributes, metadata });
  return { status: 204 };
}
