// How a queue is named, to people and to the API.
import type { JSX } from "preact";
import type { QueueInput } from "../../kit/scope";
import type { QueueName } from "../../kit/queues/schemas";
import type { ServerInfo } from "../../api/schemas";
import { keyOf, type ServerState, protocolOf, queueAt } from "../connection";
import { hrefTo } from "../route";

export function addressOf({ protocol, account, name, region }: QueueName): QueueInput {
  return { protocol, account, region, queue: name };
}

export function serviceOf(
  info: ServerInfo,
  { protocol, account, region }: { protocol: string; account: string; region?: string },
): string {
  return [protocolOf(info, protocol)?.title ?? protocol, account, region].filter(Boolean).join(" · ");
}

export function hrefOfQueue(queue: QueueName, params?: Record<string, string>): string {
  return hrefTo(`/queues/${keyOf(queue)}`, params);
}

/** Plain text if the queue no longer exists. */
export function QueueLink({ server, queue }: { server: ServerState; queue: QueueName }): JSX.Element {
  const present = queueAt(server.queues, keyOf(queue));
  return present ? <a href={hrefOfQueue(present)}>{queue.name}</a> : <>{queue.name}</>;
}
