import type { Clock } from "../../../engine/clock";
import type { Exchange } from "../../../net/exchange";
import type { Address } from "../address";
import type { Principal } from "../auth/bearer";
import { AzureError } from "../errors";
import type { AzureQueue, AzureQueues } from "../model";
import type { Query } from "../query";
import type { AzureRequest } from "../request";

/** An authorized request, as an operation sees it. */
export interface Call {
  exchange: Exchange;
  clock: Clock;
  request: AzureRequest;
  address: Address;
  version: string;
  query: Query;
  body: Buffer;
  queues: AzureQueues;
  /** Empty for an operation on the service. */
  queueName: string;
  /** Who the bearer token says is calling, if there is one. */
  principal: Principal | undefined;
  strict: boolean;
}

/** Azure checks a request before it looks for the queue, so operations call this after their checks. */
export function queueOf({ queues, queueName }: Call): AzureQueue {
  const queue = queues.get(queueName);
  if (!queue) throw new AzureError("QueueNotFound");
  return queue;
}
