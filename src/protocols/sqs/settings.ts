import type { QueuePolicy } from "../../engine/store";
import { measureJson, parseObject } from "../../util/json";
import { KIB, SECOND } from "../../util/units";
import { firstIllegalCharacter } from "../../util/xml/text";
import { invalid, invalidSetting, SqsError } from "./errors";
import {
  arnOf,
  isFifo,
  MAX_DELAY_SECONDS,
  MAX_MESSAGE_BYTES,
  MAX_VISIBILITY_SECONDS,
  MAX_WAIT_SECONDS,
  parseArn,
  type SettingsContext,
  type Settings,
  type SqsQueue,
  type SqsQueues,
} from "./model";
import { normalizeRedriveAllowPolicy, normalizeRedrivePolicy } from "./redrive";

/** Gives the value as it is stored, or undefined if it is not acceptable. */
type SettingNormalizer = (value: string) => string | undefined;

const MAX_POLICY_BYTES = 20 * KIB;
const MAX_POLICY_DEPTH = 32;

const range =
  (minimum: number, maximum: number): SettingNormalizer =>
  (value) =>
    /^\d+$/.test(value) && Number(value) >= minimum && Number(value) <= maximum
      ? String(Number(value))
      : undefined;
const oneOf =
  (...choices: string[]): SettingNormalizer =>
  (value) =>
    choices.find((choice) => choice.toLowerCase() === value.toLowerCase());
const flag = oneOf("true", "false");
const text: SettingNormalizer = (value) =>
  value.length <= MAX_POLICY_BYTES && !firstIllegalCharacter(value) ? value : undefined;
const jsonObject: SettingNormalizer = (value) =>
  value === "" ||
  (text(value) && measureJson(Buffer.from(value)).depth <= MAX_POLICY_DEPTH && parseObject(value))
    ? value
    : undefined;

/** An empty value removes a setting that allows one. */
const RULES: Record<string, SettingNormalizer> = {
  DelaySeconds: range(0, MAX_DELAY_SECONDS),
  MaximumMessageSize: range(KIB, MAX_MESSAGE_BYTES),
  MessageRetentionPeriod: range(60, 1_209_600),
  ReceiveMessageWaitTimeSeconds: range(0, MAX_WAIT_SECONDS),
  VisibilityTimeout: range(0, MAX_VISIBILITY_SECONDS),
  Policy: jsonObject,
  RedrivePolicy: text,
  RedriveAllowPolicy: jsonObject,
  KmsMasterKeyId: text,
  KmsDataKeyReusePeriodSeconds: range(60, 86_400),
  SqsManagedSseEnabled: flag,
  FifoQueue: flag,
  ContentBasedDeduplication: flag,
  DeduplicationScope: oneOf("queue", "messageGroup"),
  FifoThroughputLimit: oneOf("perQueue", "perMessageGroupId"),
};

const STANDARD_DEFAULTS: Settings = {
  DelaySeconds: "0",
  MaximumMessageSize: String(MAX_MESSAGE_BYTES),
  MessageRetentionPeriod: "345600",
  ReceiveMessageWaitTimeSeconds: "0",
  VisibilityTimeout: "30",
  KmsDataKeyReusePeriodSeconds: "300",
  SqsManagedSseEnabled: "true",
};
const FIFO_ONLY_DEFAULTS: Settings = {
  FifoQueue: "true",
  ContentBasedDeduplication: "false",
  DeduplicationScope: "queue",
  FifoThroughputLimit: "perQueue",
};

export const SETTING_NAMES = Object.keys(RULES);

export function defaultSettings(queueName: string): Settings {
  return { ...STANDARD_DEFAULTS, ...(isFifo(queueName) && FIFO_ONLY_DEFAULTS) };
}

export function checkQueueName(name: string, isAskedToBeFifo: boolean): void {
  if (name.length <= 80 && (isAskedToBeFifo ? /^[\w-]+\.fifo$/ : /^[\w-]+$/).test(name)) return;
  throw invalid(
    isAskedToBeFifo
      ? "The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length."
      : "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length",
  );
}

/** Checks `changes`, and returns the settings that they lead to. */
export function changeSettings(
  current: Settings,
  changes: [string, string][],
  context: SettingsContext,
): Settings {
  const given = Object.fromEntries(
    changes.map(([name, value]) => [name, normalize(name, value, context) || undefined]),
  );
  if (given.KmsMasterKeyId && given.SqsManagedSseEnabled === "true") {
    const message =
      "You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE.";
    throw new SqsError("InvalidAttributeName", message);
  }
  const settings = { ...current, ...given };
  if (given.KmsMasterKeyId) settings.SqsManagedSseEnabled = "false";
  if (given.SqsManagedSseEnabled === "true") settings.KmsMasterKeyId = undefined;
  if (
    settings.FifoThroughputLimit === "perMessageGroupId" &&
    settings.DeduplicationScope !== "messageGroup"
  ) {
    throw invalidSetting(
      "FifoThroughputLimit",
      " Reason: perMessageGroupId needs a DeduplicationScope of messageGroup.",
    );
  }
  return settings;
}

/** Puts the named settings back to their defaults, with those that depend on them. */
export function resetSettings(current: Settings, names: string[], queueName: string): Settings {
  const defaults = defaultSettings(queueName);
  const settings = { ...current, ...Object.fromEntries(names.map((name) => [name, defaults[name]])) };
  if (names.includes("DeduplicationScope")) settings.FifoThroughputLimit = defaults.FifoThroughputLimit;
  if (names.includes("KmsMasterKeyId") || names.includes("SqsManagedSseEnabled"))
    settings.SqsManagedSseEnabled = String(!settings.KmsMasterKeyId);
  return settings;
}

/** The part of the settings that the engine acts on. */
export function policyOf(settings: Settings, queues: SqsQueues): QueuePolicy {
  const fifo = settings.FifoQueue === "true";
  const redrive = parseObject(settings.RedrivePolicy ?? "");
  const target = redrive && parseArn(queues, redrive.deadLetterTargetArn as string)!;
  return {
    ordering: fifo ? "group" : "turn",
    retentionMs: Number(settings.MessageRetentionPeriod) * SECOND,
    deadLetter: target && {
      queue: target.name,
      region: target.region,
      maxReceives: redrive.maxReceiveCount as number,
      restartsAge: fifo,
    },
  };
}

/** As a caller in `region` sees them: a dead-letter queue that has no region is in the caller's. */
export function settingsSeenFrom(region: string | undefined, queue: SqsQueue, queues: SqsQueues): Settings {
  const { settings } = queue.attributes;
  const target = queue.deadLetterQueue;
  if (!target) return settings;
  const policy = {
    ...parseObject(settings.RedrivePolicy!),
    deadLetterTargetArn: arnOf(queues, target, region),
  };
  return { ...settings, RedrivePolicy: JSON.stringify(policy) };
}

export function unknownAttribute(name: string): SqsError {
  return new SqsError("InvalidAttributeName", `Unknown Attribute ${name}.`);
}

function normalize(name: string, value: string, context: SettingsContext): string {
  if (!Object.hasOwn(RULES, name)) throw unknownAttribute(name);
  if (name in FIFO_ONLY_DEFAULTS && !isFifo(context.name)) {
    if (name === "FifoQueue" || name === "ContentBasedDeduplication") throw unknownAttribute(name);
    throw new SqsError(
      "InvalidAttributeName",
      `You can specify the ${name} only when FifoQueue is set to true.`,
    );
  }
  const normalized = RULES[name]!(value);
  if (normalized === undefined) throw invalidSetting(name);
  if (name === "FifoQueue" && normalized !== "true")
    throw invalidSetting(name, " Reason: Modifying queue type is not supported.");
  if (name === "RedriveAllowPolicy" && value !== "") return normalizeRedriveAllowPolicy(value);
  return name === "RedrivePolicy" && value !== "" ? normalizeRedrivePolicy(value, context) : normalized;
}
