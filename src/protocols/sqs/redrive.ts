// The two policies that tie a queue to its dead-letter queue.
import { parseObject } from "../../util/json";
import { invalidSetting, invalidValue, type SqsError } from "./errors";
import { arnOf, isFifo, parseArn, queueAtArn, type SettingsContext } from "./model";

const MAX_RECEIVE_COUNT = 1000;
const MAX_SOURCE_QUEUES = 10;
const PERMISSIONS: unknown[] = ["allowAll", "denyAll", "byQueue"];
const CANNOT_CREATE = "Amazon SQS can't create the redrive allow policy.";

export function normalizeRedrivePolicy(value: string, context: SettingsContext): string {
  const refuse = (reason: string): SqsError => invalidValue("RedrivePolicy", value, reason);
  const lacks = (name: string): SqsError =>
    refuse(`Redrive policy does not contain mandatory attribute: ${name}.`);
  const policy = parseObject(value);
  if (!policy) throw refuse("Redrive policy is not a valid JSON map.");
  const { deadLetterTargetArn: arn, maxReceiveCount: given } = policy;
  if (typeof arn !== "string") throw lacks("deadLetterTargetArn");
  if (given === undefined) throw lacks("maxReceiveCount");
  const count = typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given;
  if (typeof count !== "number" || !Number.isInteger(count) || count < 1 || count > MAX_RECEIVE_COUNT)
    throw refuse(
      `Invalid value for maxReceiveCount, valid values are from 1 to ${MAX_RECEIVE_COUNT} both inclusive.`,
    );
  const named = parseArn(context.queues, arn);
  const target = named && context.find(named);
  if (!target) throw refuse("Dead letter target does not exist.");
  if (target.region && target.region !== (context.region ?? target.region))
    throw refuse("Dead-letter target must be in same region and account as the source.");
  if (isFifo(target.name) !== isFifo(context.name))
    throw refuse("Dead-letter queue must be same type of queue as the source.");
  return JSON.stringify({
    deadLetterTargetArn: arnOf(context.queues, target, named.region),
    maxReceiveCount: count,
  });
}

/** The value must be a JSON object. AWS drops its nulls. */
export function normalizeRedriveAllowPolicy(value: string): string {
  const refuse = (reason: string): SqsError =>
    invalidValue("RedriveAllowPolicy", value, `${CANNOT_CREATE} ${reason}`);
  const given = Object.entries(parseObject(value)!);
  const kept = given.filter(([, field]) => field !== null);
  const policy = Object.fromEntries(kept);
  const { redrivePermission = "allowAll", sourceQueueArns: arns = [] } = policy;
  if (!PERMISSIONS.includes(redrivePermission))
    throw invalidSetting(
      "RedriveAllowPolicy",
      ` Reason: ${CANNOT_CREATE} redrivePermission must be one of ${PERMISSIONS.join(", ")}.`,
    );
  if (!Array.isArray(arns) || !arns.every((arn) => typeof arn === "string" && arn.startsWith("arn:")))
    throw refuse("sourceQueueArns must be a list of ARNs.");
  if (arns.length > MAX_SOURCE_QUEUES)
    throw refuse(`sourceQueueArns may have at most ${MAX_SOURCE_QUEUES} values.`);
  if (redrivePermission === "byQueue" && arns.length === 0)
    throw refuse(
      "When you specify the byQueue permission type, you must also specify one or more sourceQueueArns values.",
    );
  if (redrivePermission !== "byQueue" && arns.length > 0)
    throw refuse("sourceQueueArns needs the byQueue permission type.");
  return kept.length < given.length ? JSON.stringify(policy) : value;
}

/** For a RedrivePolicy that is otherwise valid. A source that was let in earlier stays. */
export function checkTargetAllows(value: string, { queues, name, region }: SettingsContext): void {
  const target = queueAtArn(queues, parseObject(value)!.deadLetterTargetArn as string);
  const { redrivePermission, sourceQueueArns } =
    parseObject(target?.attributes.settings.RedriveAllowPolicy ?? "") ?? {};
  const isListed = [sourceQueueArns].flat().some((arn) => {
    const listed = parseArn(queues, String(arn));
    return listed?.name === name && listed.region === (region ?? listed.region);
  });
  if (redrivePermission === "denyAll" || (redrivePermission === "byQueue" && !isListed))
    throw invalidValue(
      "RedrivePolicy",
      value,
      "The dead-letter queue's RedriveAllowPolicy does not allow this source queue.",
    );
}
