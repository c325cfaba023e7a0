// What SQS keeps in the engine. These types are stored, so they are part of the data format.
import type { Engine } from "../../engine/engine";
import type { Delivery, Draft } from "../../engine/message";
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import { rememberingLast } from "../../util/remember-last";
import { MIB, MINUTE } from "../../util/units";

export interface AttributeValue {
  DataType: string;
  StringValue?: string;
  /** Base64. */
  BinaryValue?: string;
}

export type MessageAttributes = [name: string, value: AttributeValue][];

export interface MessageProperties {
  attributes?: MessageAttributes;
  traceHeader?: string;
  deduplicationId?: string;
}

export interface MoveTask {
  id: string;
  status: "RUNNING" | "COMPLETED" | "CANCELLED" | "FAILED";
  /** Without one, each message goes back to where it came from. */
  destinationArn?: string;
  perSecond?: number;
  moved: number;
  toMove: number;
  startedAt: number;
  failureReason?: string;
}

/** The queue attributes that can be set, as GetQueueAttributes gives them. */
export type Settings = Readonly<Record<string, string | undefined>>;

export interface QueueAttributes {
  settings: Settings;
  tags: [key: string, value: string][];
  modifiedAt?: number;
  purgedAt?: number;
  /** The latest first. */
  moveTasks: MoveTask[];
}

export interface QueueName {
  name: string;
  region?: string;
}

/** The queue whose settings are being checked. */
export interface SettingsContext extends QueueName {
  queues: SqsQueues;
  /** A queue that exists, or is about to. */
  find(name: QueueName): QueueName | undefined;
}

export type SqsQueue = Queue<QueueAttributes, MessageProperties>;
export type SqsQueues = Namespace<QueueAttributes, MessageProperties, undefined>;
export type SqsDraft = Draft<MessageProperties>;
export type SqsDelivery = Delivery<MessageProperties>;

export const DEFAULT_REGION = "us-east-1";
export const MAX_MESSAGE_BYTES = MIB;
export const MAX_VISIBILITY_SECONDS = 43_200;
export const MAX_DELAY_SECONDS = 900;
export const MAX_WAIT_SECONDS = 20;
/** For deduplication ids and for receive-attempt ids. */
export const DEDUPLICATION_WINDOW_MS = 5 * MINUTE;

const NAMESPACE_PREFIX = "sqs/";
const namespaceOf = rememberingLast((accountId) => NAMESPACE_PREFIX + accountId);

export function queuesOf(engine: Engine, accountId: string): SqsQueues {
  return engine.namespace(namespaceOf(accountId));
}

export function accountIdOf(queues: SqsQueues): string {
  return queues.id.slice(NAMESPACE_PREFIX.length);
}

export function isFifo(queueName: string): boolean {
  return queueName.endsWith(".fifo");
}

/** A queue that has no region is shown as being in the `caller`'s. */
export function arnOf(queues: SqsQueues, { name, region }: QueueName, caller = DEFAULT_REGION): string {
  const shown = region ?? caller;
  const partition = shown.startsWith("cn-") ? "aws-cn" : shown.startsWith("us-gov-") ? "aws-us-gov" : "aws";
  return `arn:${partition}:sqs:${shown}:${accountIdOf(queues)}:${name}`;
}

/** Undefined unless it is the ARN of a queue in this account. */
export function parseArn(queues: SqsQueues, arn: string): Required<QueueName> | undefined {
  const [, region, accountId, name] = /^arn:[\w-]+:sqs:([\w-]+):(\d+):([\w.-]+)$/.exec(arn) ?? [];
  return accountId === accountIdOf(queues) ? { name: name!, region: region! } : undefined;
}

export function queueAtArn(queues: SqsQueues, arn: string): SqsQueue | undefined {
  const parsed = parseArn(queues, arn);
  return parsed && queues.get(parsed.name, parsed.region);
}

export function isRegion(text: string): boolean {
  return /^[a-z0-9-]{1,32}$/.test(text);
}
