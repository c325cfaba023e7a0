import type { Clock } from "../../../engine/clock";
import type { HttpExchange } from "../../../net/exchange";
import type { Address } from "../address";
import type { Principal } from "../auth/bearer";
import { AzureError } from "../errors";
import type { AzureQueue, AzureQueues } from "../model";
import type { QueryParameters } from "../query";
import type { AzureRequest } from "../request";

/** An authorized request, as an operation sees it. */
export class AzureCall {
  readonly clock: Clock;
  readonly version: string;
  readonly query: QueryParameters;
  /** Empty for an operation on the service. */
  readonly queueName: string;

  constructor(
    readonly exchange: HttpExchange,
    readonly request: AzureRequest,
    readonly address: Address,
    readonly body: Buffer,
    /** Who the bearer token says is calling, if there is one. */
    readonly principal: Principal | undefined,
    readonly strict: boolean,
  ) {
    this.clock = exchange.sandbox.engine.clock;
    this.version = request.version!;
    this.query = request.query;
    this.queueName = address.segments[0] ?? "";
  }

  /** Looked up each time, since the queues are read back from the store after a failed write. */
  get queues(): AzureQueues {
    return this.address.account.queues;
  }
}

/** Azure checks a request before it looks for the queue, so operations call this after their checks. */
export function queueOf({ queues, queueName }: AzureCall): AzureQueue {
  const queue = queues.get(queueName);
  if (!queue) throw new AzureError("QueueNotFound");
  return queue;
}
