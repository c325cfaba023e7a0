import { hash } from "node:crypto";
import { SQS_ERRORS } from "./errors";
import { SqsParameters } from "./input";
import {
  propertiesOf,
  readMessageAttributes,
  readSystemAttributes,
  sizeOfMessage,
} from "./message-attributes";
import {
  arnOf,
  isFifo,
  isRegion,
  MAX_MESSAGE_BYTES,
  type QueueAttributes,
  type QueueName,
  queuesOf,
  type SqsDelivery,
  type SqsDraft,
  type SqsQueue,
  type SqsQueues,
} from "./model";
import { mapUnlessEmpty, readId } from "./operations/call";
import { ATTEMPTS } from "./operations/message-refs";
import { replaceAttributes } from "./operations/queues";
import { OPERATIONS } from "./operations/table";
import { withTags } from "./operations/tags";
import { changeSettings, checkQueueName, defaultSettings, policyOf, resetSettings } from "./settings";
import { isFields, parseObject } from "../../util/json";
import { SECOND } from "../../util/units";
import { type KitAdapterFor, removedKeys } from "../kit-adapter";
import { invalid } from "../../util/control-error";
import { checkAt, checkLifetime, checkXmlText } from "../../util/schema/checks";
import { storeOnce } from "./deduplication";
import type { messageFields, queueFields } from "./schemas";

/** An upper estimate, for the longest id and group. */
const DEDUPLICATION_MEMO_BYTES = 1500;

export const sqsAdapter: KitAdapterFor<typeof queueFields, typeof messageFields> = {
  operations: [...OPERATIONS.keys()],
  receiveOperations: ["ReceiveMessage"],
  messageOperations: [...OPERATIONS.keys()].filter((name) => name.replace("Batch", "") in ATTEMPTS),
  batchOperations: [...OPERATIONS.keys()].filter((name) => name.endsWith("Batch")),
  remedies: {
    "endless-redelivery": "give the queue a RedrivePolicy whose dead-letter queue exists",
    "expired-unprocessed":
      "keep a worker on the queue, or raise its MessageRetentionPeriod, which can be up to 14 days",
    "empty-polling": "use long polling, with WaitTimeSeconds, since each poll is billed",
  },
  whyNeverOutOfOrder: (name) =>
    isFifo(name ?? "") ? "a FIFO queue neither duplicates nor reorders." : undefined,
  passingError: "ServiceUnavailable",
  errors: SQS_ERRORS,
  checkQueueName: (name) => checkQueueName(name, isFifo(name)),
  queuesOf,

  planQueue(namespace, name, description, place, alongside) {
    const queues = namespace as SqsQueues;
    checkAt(place, () => checkQueueName(name, isFifo(name)));
    checkRegion(description.region, `${place}.region`);
    const existing = queues.find(name, description.region);
    const { region } = existing ?? description;
    // A seed may name the dead-letter queue alone, or by an ARN from anywhere, so that it fits any sandbox.
    const findIn = (other: string, wanted: string | undefined): QueueName | undefined =>
      alongside(other).find((planned) => wanted !== undefined && planned.region === wanted) ??
      queues.find(other, wanted) ??
      alongside(other).find((planned) => (planned.region ?? wanted) === (wanted ?? planned.region));
    const find = (other: QueueName): QueueName | undefined =>
      findIn(other.name, region ?? other.region) ?? findIn(other.name, region);
    const current = existing?.attributes ?? { settings: defaultSettings(name), tags: [], moveTasks: [] };
    const arnFor = (other: QueueName): string => arnOf(queues, find(other) ?? { name: other.name }, region);
    const changes = Object.entries(description.attributes ?? {}).map(([key, given]): [string, string] => {
      const value = key === "RedrivePolicy" ? withTarget(given, arnFor) : given;
      return [key, typeof value === "string" ? value : JSON.stringify(value)];
    });
    const removed = removedKeys(description.previous?.attributes, description.attributes);
    const settings = checkAt(`${place}.attributes`, () =>
      changeSettings(resetSettings(current.settings, removed, name), changes, { queues, name, region, find }),
    );
    const added = Object.entries(description.tags ?? {}).map(([key, value]): [string, string] => [
      key,
      String(value),
    ]);
    const removedTags = removedKeys(description.previous?.tags, description.tags);
    const keptTags = current.tags.filter(([key]) => !removedTags.includes(key));
    const tags = checkAt(`${place}.tags`, () => withTags(keptTags, added));
    return { ...current, settings, tags };
  },

  putQueue(namespace, { name, region, attributes: planned }, existing) {
    const queues = namespace as SqsQueues;
    const attributes = planned as QueueAttributes;
    if (existing) replaceAttributes(queues, existing as SqsQueue, attributes);
    return existing ?? queues.create(name, attributes, policyOf(attributes.settings, queues), region);
  },

  draftMessage({ body: { text }, options }, description, queueAttributes, place) {
    const { settings } = queueAttributes as QueueAttributes;
    checkXmlText(text, place);
    const typed = Object.entries(description.attributes ?? {}).map(([name, value]) => [
      name,
      typeof value === "object"
        ? { ...value, StringValue: value.StringValue?.toString() }
        : { DataType: "String", StringValue: String(value) },
    ]);
    const { traceHeader, deadLetteredFrom: origin, deadLetteredFromRegion: originRegion } = description;
    const input = new SqsParameters({
      MessageGroupId: description.group?.toString(),
      MessageDeduplicationId: description.deduplicationId?.toString(),
      MessageAttributes: Object.fromEntries(typed),
      MessageSystemAttributes:
        traceHeader === undefined ? {} : { AWSTraceHeader: { DataType: "String", StringValue: traceHeader } },
    });
    const group = checkAt(`${place}.group`, () => readId(input, "MessageGroupId"));
    const deduplicationId = checkAt(`${place}.deduplicationId`, () =>
      readId(input, "MessageDeduplicationId"),
    );
    const attributes = checkAt(`${place}.attributes`, () => readMessageAttributes(input));
    checkAt(`${place}.traceHeader`, () => readSystemAttributes(input));
    if (origin !== undefined)
      checkAt(`${place}.deadLetteredFrom`, () => checkQueueName(origin, isFifo(origin)));
    checkRegion(originRegion, `${place}.deadLetteredFromRegion`);
    const bytes = sizeOfMessage(text, attributes);
    if (text === "") throw invalid(place, "SQS does not allow an empty text.");
    // Not the queue's own limit, which may have been lowered since an exported message was sent.
    if (bytes > MAX_MESSAGE_BYTES)
      throw invalid(place, `it has ${bytes} bytes, and SQS allows ${MAX_MESSAGE_BYTES}.`);
    if (settings.FifoQueue && group === undefined)
      throw invalid(place, 'a message in a FIFO queue needs a "group".', { reason: "group-required" });
    checkLifetime(
      options,
      Number(settings.MessageRetentionPeriod) * SECOND,
      "the queue's retention period",
      place,
    );
    const properties = propertiesOf(attributes, traceHeader, deduplicationId);
    return { body: { text, properties, origin, originRegion }, options: Object.assign(options, { group }) };
  },

  sending: {
    prepare: (queue, draft, place) => applySendersRules(queue as SqsQueue, draft as SqsDraft, place),
    store: (queue, draft) => storeOnce(queue as SqsQueue, draft as SqsDraft).isNew,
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
    // A policy whose dead-letter queue has been deleted does nothing, and no seed could set it.
    const RedrivePolicy = queue.deadLetterQueue && settings.RedrivePolicy;
    const changed = Object.entries<string | undefined>({ ...settings, RedrivePolicy }).filter(
      ([name, value]) => value !== defaults[name],
    );
    return { region: queue.region, attributes: mapUnlessEmpty(changed), tags: mapUnlessEmpty(tags) };
  },

  describeProperties: (properties) => ({
    attributes: mapUnlessEmpty((properties as SqsDelivery["body"]["properties"])!.attributes ?? []),
  }),

  describeMessage(delivery) {
    const { message, body } = delivery as SqsDelivery;
    const { attributes = [], ...others } = body.properties ?? {};
    return {
      group: message.group,
      attributes: mapUnlessEmpty(attributes),
      ...others,
      deadLetteredFrom: body.origin,
      deadLetteredFromRegion: body.originRegion,
    };
  },
};

function checkRegion(region: string | undefined, place: string): void {
  if (region !== undefined && !isRegion(region))
    throw invalid(place, "it must be a region such as eu-west-1.");
}

function withTarget(value: unknown, arnFor: (target: QueueName) => string): unknown {
  const policy = typeof value === "string" ? parseObject(value) : value;
  if (!isFields(policy) || typeof policy.deadLetterTargetArn !== "string") return value;
  const [name, , region] = policy.deadLetterTargetArn.split(":").reverse();
  return { ...policy, deadLetterTargetArn: arnFor({ name: name!, region }) };
}

/** A send from the test kit obeys the rules of SendMessage. */
function applySendersRules(
  { name, attributes: { settings } }: SqsQueue,
  draft: SqsDraft,
  place: string,
): void {
  const { body, options } = draft;
  const bytes = sizeOfMessage(body.text, body.properties?.attributes ?? []);
  if (bytes > Number(settings.MaximumMessageSize))
    throw invalid(
      place,
      `it has ${bytes} bytes, and the queue's MaximumMessageSize is ${settings.MaximumMessageSize}.`,
    );
  if (isFifo(name) && options.delayMs)
    throw invalid(
      `${place}.delay`,
      "a message in a FIFO queue cannot have a delay of its own. Set the queue's DelaySeconds.",
    );
  if (isFifo(name) || options.delayMs === undefined) options.delayMs = Number(settings.DelaySeconds) * SECOND;
  if (settings.ContentBasedDeduplication === "true" && body.properties?.deduplicationId === undefined)
    body.properties = { ...body.properties, deduplicationId: hash("sha256", body.text) };
  if (body.properties?.deduplicationId) draft.memoBytes = DEDUPLICATION_MEMO_BYTES;
}
