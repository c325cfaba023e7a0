import { SQS_ERRORS, SqsError } from "../sqs/errors";
import { Input, isFields, parseObject } from "../sqs/input";
import { readMessageAttributes, sizeOfAttributes } from "../sqs/message-attributes";
import {
  arnOf,
  DEFAULT_REGION,
  isFifo,
  type QueueAttributes,
  queuesOf,
  type SqsDelivery,
  type SqsQueue,
  type SqsQueues,
} from "../sqs/model";
import { mapUnlessEmpty, readId } from "../sqs/operations/call";
import { OPERATIONS } from "../sqs/operations/table";
import { withTags } from "../sqs/operations/tags";
import { changeSettings, checkQueueName, defaultSettings, policyOf } from "../sqs/settings";
import { SECOND } from "../support/units";
import type { Dialect } from "./dialect";
import { invalid } from "./errors";
import { refuseFields } from "./input";

export const sqsDialect: Dialect = {
  protocol: "sqs",
  operations: [...OPERATIONS.keys()],
  receiveOperation: "ReceiveMessage",
  errorCodes: Object.keys(SQS_ERRORS),
  accountsOf: (realm) => [realm.sqsAccountId],
  queuesOf,

  planQueue(namespace, name, description, place, alongside) {
    const queues = namespace as SqsQueues;
    refuseFields(description, ["metadata", "policies"], place, "is for Azure queues");
    asSqsWould(place, () => checkQueueName(name, isFifo(name)));
    const existing = queues.get(name);
    const current = existing?.attributes ?? {
      region: DEFAULT_REGION,
      settings: defaultSettings(name),
      tags: [],
      moveTasks: [],
    };
    const changes = Object.entries(description.attributes ?? {}).map(([key, value]): [string, string] => [
      key,
      asText(key === "RedrivePolicy" ? withLocalTarget(queues, value) : value),
    ]);
    const exists = (other: string): boolean =>
      queues.get(other) !== undefined || Object.hasOwn(alongside, other);
    const settings = asSqsWould(`${place}.attributes`, () =>
      changeSettings(current.settings, changes, { queues, name, exists }),
    );
    const added = Object.entries(description.tags ?? {}).map(([key, value]): [string, string] => [
      key,
      String(value),
    ]);
    const attributes = {
      ...current,
      settings,
      tags: asSqsWould(`${place}.tags`, () => withTags(current.tags, added)),
    };
    const policy = policyOf(settings, queues);
    return {
      attributes,
      apply: () => (
        existing?.setAttributes(attributes, policy),
        existing ?? queues.create(name, attributes, policy)
      ),
    };
  },

  draftMessage({ body: { text }, options }, description, queueAttributes, place) {
    const { settings } = queueAttributes as QueueAttributes;
    refuseFields(
      description,
      ["ttl"],
      place,
      "is for Azure messages. An SQS queue has a MessageRetentionPeriod",
    );
    const typed = Object.entries(description.attributes ?? {}).map(([name, value]) => [
      name,
      { ...value, StringValue: value.StringValue?.toString() },
    ]);
    const input = new Input({
      MessageGroupId: description.group?.toString(),
      MessageAttributes: Object.fromEntries(typed),
    });
    const group = asSqsWould(`${place}.group`, () => readId(input, "MessageGroupId"));
    const attributes = asSqsWould(`${place}.attributes`, () => readMessageAttributes(input));
    const bytes = Buffer.byteLength(text) + sizeOfAttributes(attributes);
    if (text === "") throw invalid(place, "SQS does not allow an empty text.");
    if (bytes > Number(settings.MaximumMessageSize))
      throw invalid(place, `it has ${bytes} bytes, and the queue allows ${settings.MaximumMessageSize}.`);
    if (settings.FifoQueue && group === undefined)
      throw invalid(place, 'a message in a FIFO queue needs a "group".');
    if (options.ageMs! >= Number(settings.MessageRetentionPeriod) * SECOND)
      throw invalid(place, "it would have expired: it is older than the queue's retention period.");
    return {
      body: attributes.length > 0 ? { text, properties: { attributes } } : { text },
      options: { ...options, group },
    };
  },

  /** Its age starts again, or the other queue's retention might end it on arrival. */
  prepareMove({ body: { text, properties } }, source, target) {
    if (isFifo(source.name) !== isFifo(target.name))
      throw invalid("to", "messages cannot move between a FIFO queue and a standard one.");
    return { body: { text, properties }, options: { ageMs: 0 } };
  },

  describeQueue(queue) {
    const { settings, tags } = (queue as SqsQueue).attributes;
    const defaults = defaultSettings(queue.name);
    const changed = Object.entries(settings).filter(([name, value]) => value !== defaults[name]);
    return { attributes: mapUnlessEmpty(changed), tags: mapUnlessEmpty(tags) };
  },

  describeMessage(delivery) {
    const { message, body } = delivery as SqsDelivery;
    return { group: message.group, attributes: mapUnlessEmpty(body.properties?.attributes ?? []) };
  },
};

/** A seed may name the dead-letter queue alone, or by an ARN from any account, so that it fits any sandbox. */
function withLocalTarget(queues: SqsQueues, value: unknown): unknown {
  const policy = typeof value === "string" ? parseObject(value) : value;
  if (!isFields(policy) || typeof policy.deadLetterTargetArn !== "string") return value;
  return { ...policy, deadLetterTargetArn: arnOf(queues, policy.deadLetterTargetArn.split(":").pop()!) };
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function asSqsWould<Result>(place: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof SqsError ? invalid(place, error.message) : error;
  }
}
