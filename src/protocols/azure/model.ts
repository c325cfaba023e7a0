// What Azure keeps in the engine. These types are stored, so they are part of the data format.
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import { DAY, KIB } from "../../util/units";
import { AzureError } from "./errors";

export type Metadata = [name: string, value: string][];

export interface AccessPolicy {
  id: string;
  /** Both times as Azure returns them, with seven decimals. */
  start?: string;
  expiry?: string;
  permissions?: string;
}

export interface QueueAttributes {
  metadata: Metadata;
  policies: AccessPolicy[];
}

export interface MessageProperties {
  /** The sender wrote carriage returns as character references, so they go back that way. */
  escapedReturns: true;
}

export interface Logging {
  version: string;
  read: boolean;
  write: boolean;
  delete: boolean;
  retentionDays?: number;
}

export interface Metrics {
  version: string;
  enabled: boolean;
  includeApis?: boolean;
  retentionDays?: number;
}

export interface CorsRule {
  methods: string[];
  origins: string[];
  allowedHeaders: string[];
  exposedHeaders: string[];
  maxAgeSeconds: number;
}

export interface ServiceProperties {
  logging: Logging;
  hourMetrics: Metrics;
  minuteMetrics: Metrics;
  cors: CorsRule[];
}

export type AzureQueue = Queue<QueueAttributes, MessageProperties>;
export type AzureQueues = Namespace<QueueAttributes, MessageProperties, ServiceProperties>;

export const MAX_TEXT_BYTES = 64 * KIB;
export const DEFAULT_TTL_MS = 7 * DAY;
export const MAX_VISIBILITY_MS = 7 * DAY;

export function namespaceOf(accountName: string): string {
  return `azure/${accountName}`;
}

export function checkQueueName(name: string): void {
  if (name.length < 3 || name.length > 63) {
    throw new AzureError("OutOfRangeInput", {
      text: "The specified resource name length is not within the permissible limits.",
      reason: "A queue name has 3 to 63 characters.",
    });
  }
  if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    throw new AzureError("InvalidResourceName", {
      reason: "A queue name has lower-case letters and digits, with single dashes between them.",
    });
  }
}
