import { take } from "../../../engine/sorted";
import { MINUTE, SECOND } from "../../../util/units";
import { prolongScope } from "../deduplication";
import { invalid, missing, SqsError } from "../errors";
import {
  arnOf,
  DEFAULT_REGION,
  isFifo,
  type QueueAttributes,
  type QueueName,
  type Settings,
  type SqsQueue,
  type SqsQueues,
} from "../model";
import { checkTargetAllows } from "../redrive";
import {
  changeSettings,
  checkQueueName,
  defaultSettings,
  policyOf,
  SETTING_NAMES,
  settingsSeenFrom,
  unknownAttribute,
} from "../settings";
import {
  type SqsCall,
  mapUnlessEmpty,
  type SqsResult,
  queueNamed,
  queueOf,
  queuesInRegion,
  unlessEmpty,
  urlOf,
} from "./call";
import { withTags } from "./tags";

const COOL_DOWN_MS = MINUTE;
const MAX_PAGE_QUEUES = 1000;

export function createQueue(call: SqsCall): SqsResult {
  const { input, queues, region = DEFAULT_REGION, strict } = call;
  const name = input.required("QueueName");
  const changes = input.textMap("Attributes");
  const isAskedToBeFifo = changes.some(
    ([key, value]) => key === "FifoQueue" && value.toLowerCase() === "true",
  );
  checkQueueName(name, isAskedToBeFifo);
  const settings = settingsAfter(call, { name, region }, defaultSettings(name), changes);
  const tags = withTags([], [...input.textMap("tags"), ...input.textMap("Tags")]);

  const queue = queues.get(name, region);
  if (queue) {
    const existing = settingsSeenFrom(region, queue, queues);
    const conflict = changes.find(([key]) => existing[key] !== settings[key]);
    if (conflict) throw nameTaken(`a different value for attribute ${conflict[0]}`);
    const existingTags = new Map(queue.attributes.tags);
    if (tags.some(([key, value]) => existingTags.get(key) !== value)) throw nameTaken("different tags");
  } else {
    if (strict && queues.wasDeletedWithin(name, COOL_DOWN_MS, region))
      throw new SqsError("QueueDeletedRecently");
    queues.create(name, { settings, tags, moveTasks: [] }, policyOf(settings, queues), region);
  }
  return { QueueUrl: urlOf(call, name) };
}

export function deleteQueue(call: SqsCall): void {
  call.queues.delete(queueOf(call));
}

export function getQueueUrl(call: SqsCall): SqsResult {
  const { input } = call;
  const queue = queueNamed(call, input.required("QueueName"), input.text("QueueOwnerAWSAccountId"));
  return { QueueUrl: urlOf(call, queue.name) };
}

export function listQueues(call: SqsCall): SqsResult {
  const { urls, NextToken } = pageOfQueues(call, (from) =>
    queuesInRegion(call, call.input.text("QueueNamePrefix"), from),
  );
  return { QueueUrls: unlessEmpty(urls), NextToken };
}

export function listDeadLetterSourceQueues(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  const { urls, NextToken } = pageOfQueues(call, (from) =>
    [...queuesInRegion(call, "", from)].filter(({ deadLetterQueue }) => deadLetterQueue === queue),
  );
  return { queueUrls: urls, NextToken };
}

export function getQueueAttributes(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  const { settings, modifiedAt = queue.createdAt } = queue.attributes;
  const { clock } = call.engine;
  const { ready, leased, delayed } = queue.counts();
  const all: Settings = {
    QueueArn: arnOf(call.queues, queue, call.region),
    ApproximateNumberOfMessages: String(ready),
    ApproximateNumberOfMessagesNotVisible: String(leased),
    ApproximateNumberOfMessagesDelayed: String(delayed),
    CreatedTimestamp: String(Math.floor(clock.toCalendar(queue.createdAt) / SECOND)),
    LastModifiedTimestamp: String(Math.floor(clock.toCalendar(modifiedAt) / SECOND)),
    ...settingsSeenFrom(call.region, queue, call.queues),
    KmsDataKeyReusePeriodSeconds: settings.KmsMasterKeyId && settings.KmsDataKeyReusePeriodSeconds,
  };
  const names = call.input.texts("AttributeNames");
  const unknown = names.find(
    (name) => name !== "All" && !Object.hasOwn(all, name) && !SETTING_NAMES.includes(name),
  );
  if (unknown !== undefined) throw unknownAttribute(unknown);
  const wanted = Object.entries(all).filter(
    ([name, value]) => value !== undefined && (names.includes("All") || names.includes(name)),
  );
  return { Attributes: mapUnlessEmpty(wanted) };
}

export function setQueueAttributes(call: SqsCall): void {
  const queue = queueOf(call);
  const changes = call.input.textMap("Attributes");
  if (changes.length === 0) throw missing("Attribute.Name");
  saveSettings(call, queue, changes);
}

export function saveSettings(call: SqsCall, queue: SqsQueue, changes: [string, string][]): void {
  const settings = settingsAfter(call, queue, queue.attributes.settings, changes);
  replaceAttributes(call.queues, queue, {
    ...queue.attributes,
    settings,
    modifiedAt: call.engine.clock.now(),
  });
}

/** With all that follows from new settings for the messages that are there. */
export function replaceAttributes(queues: SqsQueues, queue: SqsQueue, attributes: QueueAttributes): void {
  const current = queue.attributes.settings;
  const { settings } = attributes;
  if (settings.DeduplicationScope !== current.DeduplicationScope) prolongScope(queue);
  queue.setAttributes(attributes, policyOf(settings, queues));
  // Last, since whatever touches the queue next has to finish it.
  if (isFifo(queue.name) && settings.DelaySeconds !== current.DelaySeconds)
    queue.redelay(Number(settings.DelaySeconds) * SECOND);
}

export function purgeQueue(call: SqsCall): void {
  const queue = queueOf(call);
  const now = call.engine.clock.now();
  if (call.strict && now - (queue.attributes.purgedAt ?? -Infinity) < COOL_DOWN_MS) {
    throw new SqsError(
      "PurgeQueueInProgress",
      `Only one PurgeQueue operation on ${queue.name} is allowed every 60 seconds.`,
    );
  }
  queue.clear();
  queue.setAttributes({ ...queue.attributes, purgedAt: now });
}

function settingsAfter(
  { queues }: SqsCall,
  { name, region }: QueueName,
  current: Settings,
  changes: [string, string][],
): Settings {
  const find = (other: QueueName): QueueName | undefined => queues.get(other.name, other.region);
  const context = { queues, name, region, find };
  const settings = changeSettings(current, changes, context);
  const { RedrivePolicy } = Object.fromEntries(changes);
  if (RedrivePolicy) checkTargetAllows(RedrivePolicy, context);
  return settings;
}

function nameTaken(difference: string): SqsError {
  return new SqsError("QueueNameExists", `A queue already exists with the same name and ${difference}`);
}

/** As on AWS, there is a next page only for a caller that gives MaxResults. */
function pageOfQueues(
  call: SqsCall,
  list: (from: string) => Iterable<SqsQueue>,
): { urls: string[]; NextToken?: string } {
  const maxResults = call.input.integer("MaxResults", 1, MAX_PAGE_QUEUES);
  const token = call.input.text("NextToken");
  const from = token ? /^from ([\w.-]+)$/.exec(Buffer.from(token, "base64").toString())?.[1] : "";
  if (from === undefined) throw invalid("Invalid NextToken value.");
  const size = maxResults ?? MAX_PAGE_QUEUES;
  const found = take(list(from), size + 1);
  const next = maxResults === undefined ? undefined : found[size];
  return {
    urls: found.slice(0, size).map(({ name }) => urlOf(call, name)),
    NextToken: next && btoa(`from ${next.name}`),
  };
}
