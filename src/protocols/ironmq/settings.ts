// A queue's settings: what a request may change, and what they mean to the engine.
import type { QueuePolicy } from "../../engine/store";
import { SECOND } from "../../util/units";
import { badRequest } from "./errors";
import { readHeaders } from "./headers";
import type { RequestFields } from "./input";
import { DEFAULTS, MAX_BYTES, MAX_ENTRIES } from "./limits";
import {
  type IronQueue,
  type IronQueues,
  type PushSettings,
  QUEUE_TYPES,
  type Settings,
  type Subscriber,
} from "./model";
import { type PushGuard, queueNamedBy } from "./push/guard";

export const DEFAULT_SETTINGS: Settings = {
  type: "pull",
  message_timeout: DEFAULTS.message_timeout,
  message_expiration: DEFAULTS.message_expiration,
};

/** The queue that settings are for. */
export interface SettingsOwner {
  name: string;
  guard: PushGuard;
}

/** What `input` does not name is kept. */
export function changeSettings(
  current: Partial<Settings> | undefined,
  input: RequestFields,
  owner: SettingsOwner,
): Settings {
  const push = input.object("push");
  const deadLetter = input.object("dead_letter");
  const asked = input.filled("type") ?? current?.type ?? ((push ?? current?.push) ? "multicast" : "pull");
  const type =
    QUEUE_TYPES.find((one) => one === asked) ??
    input.refuse("type", `must be one of ${QUEUE_TYPES.join(", ")}`);
  if (current?.type && type !== current.type) input.refuse("type", `cannot change from ${current.type}`);
  if (type === "pull" && push && Object.values(push.fields).some(Boolean))
    input.refuse("push", "is not for a pull queue");
  if (type !== "pull" && deadLetter?.filled("queue_name"))
    input.refuse("dead_letter", "is not for a push queue");
  if (type !== "pull" && !push && !current?.push)
    input.refuse("push", "must be given, with at least one subscriber");
  const base = { ...DEFAULT_SETTINGS, ...current };
  return {
    type,
    message_timeout: input.integer("message_timeout") ?? base.message_timeout,
    message_expiration: input.integer("message_expiration") ?? base.message_expiration,
    push: push && type !== "pull" ? changePush(base.push, push, owner) : base.push,
    dead_letter: deadLetter ? changeDeadLetter(base.dead_letter, deadLetter, owner) : base.dead_letter,
  };
}

export function readSubscribers(input: RequestFields, owner: SettingsOwner): Subscriber[] | undefined {
  return input.list("subscribers")?.map((entry) => {
    const name = entry.name("name") || entry.missing("name");
    const url = entry.filled("url") ?? entry.missing("url");
    if (Buffer.byteLength(url) > MAX_BYTES.url)
      entry.refuse("url", `may have at most ${MAX_BYTES.url} bytes`);
    const target = queueNamedBy(url);
    if (target === owner.name) entry.refuse("url", "must name another queue");
    const refusal = target === undefined ? owner.guard.refusalOf(url) : undefined;
    if (refusal) entry.refuse("url", refusal);
    return { name, url, headers: readHeaders(entry, "headers") };
  });
}

/** Of those that share a name, the last replaces the first. */
export function distinctSubscribers(subscribers: Subscriber[]): Subscriber[] {
  const distinct = [...new Map(subscribers.map((one) => [one.name, one])).values()];
  if (distinct.length === 0 || distinct.length > MAX_ENTRIES.subscribers)
    throw badRequest(`A push queue must have 1 to ${MAX_ENTRIES.subscribers} subscribers.`);
  return distinct;
}

/** Makes the queue if it is missing. */
export function applySettings(queues: IronQueues, name: string, settings: Settings): IronQueue {
  const existing = queues.get(name);
  existing?.setAttributes(settings, policyOf(settings));
  return existing ?? queues.create(name, settings, policyOf(settings));
}

function changePush(
  current: PushSettings | undefined,
  input: RequestFields,
  owner: SettingsOwner,
): PushSettings {
  return {
    subscribers: distinctSubscribers(readSubscribers(input, owner) ?? current?.subscribers ?? []),
    retries: input.integer("retries") ?? current?.retries ?? DEFAULTS.retries,
    retries_delay: input.integer("retries_delay") ?? current?.retries_delay ?? DEFAULTS.retries_delay,
    error_queue: otherQueue(input, "error_queue", owner) ?? current?.error_queue ?? "",
  };
}

function changeDeadLetter(
  current: Settings["dead_letter"],
  input: RequestFields,
  owner: SettingsOwner,
): Settings["dead_letter"] {
  const name = otherQueue(input, "queue_name", owner) ?? current?.queue_name;
  const most = input.integer("max_reservations") ?? current?.max_reservations ?? DEFAULTS.max_reservations;
  return name ? { queue_name: name, max_reservations: most } : undefined;
}

function otherQueue(input: RequestFields, field: string, owner: SettingsOwner): string | undefined {
  const name = input.name(field);
  return name === owner.name ? input.refuse(field, "must name another queue") : name;
}

function policyOf({ message_expiration: expiration, dead_letter: deadLetter, push }: Settings): QueuePolicy {
  return {
    // All have one priority, so they go in the order of posting, and one that comes back goes to the front.
    ordering: "priority",
    retentionMs: expiration * SECOND,
    // A push that a kill cut short is made again at once.
    leasesEndWithConnection: push !== undefined,
    deadLetter: deadLetter && {
      queue: deadLetter.queue_name,
      maxReceives: deadLetter.max_reservations,
      restartsAge: true,
    },
  };
}
