import type { Namespace } from "../../engine/namespace";
import { checkAt, checkLifetime } from "../../util/schema/checks";
import { invalid } from "../../util/control-error";
import type { Fields } from "../../util/json";
import { SECOND } from "../../util/units";
import { type KitAdapterFor, removedKeys } from "../kit-adapter";
import { ERRORS } from "./errors";
import { readHeaders } from "./headers";
import { checkName, RequestFields } from "./input";
import { DEFAULTS, MAX_BYTES } from "./limits";
import { type IronDelivery, type IronQueue, type IronQueues, queuesOf, type Settings } from "./model";
import { OPERATIONS } from "./operations/table";
import { draftOf } from "./posting";
import type { messageFields, queueFields } from "./schemas";
import { GUARDS, type PushGuard } from "./push/guard";
import { PUSH_OPERATION } from "./push/round";
import { applySettings, changeSettings, DEFAULT_SETTINGS } from "./settings";

/** `planQueue` is given only the namespace, and a seed's subscribers must pass the same guard as a client's. */
const guardsOfProjects = new WeakMap<Namespace, PushGuard>();

export const ironMqAdapter: KitAdapterFor<typeof queueFields, typeof messageFields> = {
  operations: [...OPERATIONS.map(({ name }) => name), PUSH_OPERATION],
  receiveOperations: ["ReserveMessages", PUSH_OPERATION],
  messageOperations: [...OPERATIONS.filter(({ attempt }) => attempt).map(({ name }) => name), PUSH_OPERATION],
  passingError: "ServiceUnavailable",
  errors: ERRORS,
  remedies: {
    "endless-redelivery": "give the queue a dead_letter setting",
    "expired-unprocessed":
      "have a worker or a subscriber take it sooner, or raise the queue's message_expiration",
    "empty-polling": 'use long polling, with a reservation\'s "wait"',
  },
  checkQueueName: (name) => checkName(name),

  queuesOf(engine, project) {
    const queues = queuesOf(engine, project);
    guardsOfProjects.set(queues, GUARDS.get(engine)!);
    return queues;
  },

  planQueue(namespace, name, description, place) {
    const queues = namespace as IronQueues;
    checkAt(place, () => checkName(name));
    const owner = { name, guard: guardsOfProjects.get(queues)! };
    const { settings = {}, previous } = description;
    const existing = queues.get(name)?.attributes;
    const current = existing && withoutRemoved(existing, previous?.settings ?? {}, settings);
    return checkAt(`${place}.settings`, () => changeSettings(current, new RequestFields(settings), owner));
  },
  putQueue: (queues, { name, attributes }) =>
    applySettings(queues as IronQueues, name, attributes as Settings),

  draftMessage({ body: { text }, options }, { pushHeaders }, settings, place) {
    if (text === "") throw invalid(place, "IronMQ does not allow an empty text.");
    // An error queue's message quotes a whole request's worth, and must fit when it is exported.
    const maxBytes = 8 * MAX_BYTES.request;
    if (Buffer.byteLength(text) > maxBytes) throw invalid(place, `it has more than ${maxBytes} bytes.`);
    checkLifetime(
      options,
      (settings as Settings).message_expiration * SECOND,
      "the queue's message_expiration",
      place,
    );
    const headers = checkAt(`${place}.pushHeaders`, () =>
      readHeaders(new RequestFields({ push_headers: pushHeaders }), "push_headers"),
    );
    const draft = draftOf(text, { headers });
    return { body: draft.body, options: { ...draft.options, ...options } };
  },

  /** Its age starts again, or the other queue's expiration might end it on arrival. */
  prepareMove: ({ body: { text, properties } }) => ({ body: { text, properties }, options: { ageMs: 0 } }),

  describeQueue(queue) {
    const changed = Object.entries((queue as IronQueue).attributes).filter(
      ([name, value]) => value !== DEFAULT_SETTINGS[name as keyof Settings],
    );
    // A copy, without the fields that are undefined.
    const settings = JSON.parse(JSON.stringify(Object.fromEntries(changed))) as Record<string, unknown>;
    return changed.length > 0 ? { settings } : {};
  },

  describeMessage: (delivery) => ({ pushHeaders: (delivery as IronDelivery).body.properties?.headers }),
};

/** A push queue that loses its subscribers becomes a pull queue, as a new one from this seed would be. */
function withoutRemoved(current: Settings, previous: Fields, stated: Fields): Partial<Settings> {
  const defaults: Fields = { ...DEFAULTS, error_queue: "" };
  const reset = <Part extends object>(part: Part, before: unknown, now: unknown): Part => {
    const names = removedKeys(before, now).filter((name) => name in part);
    return { ...part, ...Object.fromEntries(names.map((name) => [name, defaults[name]])) };
  };
  const { type, ...others } = reset(current, previous, stated);
  const push = current.push && reset(current.push, previous.push, stated.push);
  const deadLetter =
    current.dead_letter && reset(current.dead_letter, previous.dead_letter, stated.dead_letter);
  return {
    ...others,
    type: push ? push.subscribers && type : "pull",
    push: push?.subscribers && push,
    dead_letter: deadLetter?.queue_name ? deadLetter : undefined,
  };
}
