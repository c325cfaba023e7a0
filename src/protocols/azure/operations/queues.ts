import { SECOND } from "../../../util/units";
import { AzureError } from "../errors";
import { isSameMetadata, metadataFromHeaders, metadataToHeaders } from "../metadata";
import type { Result } from "../response";
import { type Call, queueOf } from "./call";

const NAME_BLOCKED_MS = 30 * SECOND;

export function createQueue({ request, queues, queueName, strict }: Call): Result {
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

export function deleteQueue(call: Call): Result {
  call.queues.delete(queueOf(call));
  return { status: 204 };
}

export function getQueueMetadata(call: Call): Result {
  const queue = queueOf(call);
  const { ready, delayed, leased } = queue.counts();
  const count = ["x-ms-approximate-messages-count", String(ready + delayed + leased)];
  return { status: 200, headers: [...count, ...metadataToHeaders(queue.attributes.metadata)] };
}

export function setQueueMetadata(call: Call): Result {
  const metadata = metadataFromHeaders(call.request.incoming.rawHeaders);
  const queue = queueOf(call);
  queue.setAttributes({ ...queue.attributes, metadata });
  return { status: 204 };
}
