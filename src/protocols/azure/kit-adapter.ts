import { AZURE_ERRORS } from "./errors";
import { checkMetadata } from "./metadata";
import { type AzureQueue, checkQueueName, DEFAULT_TTL_MS, MAX_TEXT_BYTES, namespaceOf } from "./model";
import { checkPolicies } from "./operations/acl";
import { OPERATIONS } from "./operations/table";
import { formatDuration } from "../../util/duration";
import { type KitAdapterFor, putWithPolicy } from "../kit-adapter";
import { invalid } from "../../util/control-error";
import { checkAt, checkLifetime, checkXmlText, readDuration } from "../../util/schema/checks";
import type { messageFields, queueFields } from "./schemas";

export const azureAdapter: KitAdapterFor<typeof queueFields, typeof messageFields> = {
  operations: OPERATIONS.map(({ name }) => name),
  receiveOperations: ["GetMessages"],
  messageOperations: OPERATIONS.filter(({ attempt }) => attempt).map(({ name }) => name),
  passingError: "ServerBusy",
  errors: AZURE_ERRORS,
  remedies: {
    "endless-redelivery":
      "have the worker move it to a poison queue after a few attempts, as the Functions trigger does at its maxDequeueCount",
    "expired-unprocessed": "keep a worker on the queue, or send messages with a longer time to live",
    "empty-polling": "wait longer after an empty poll, since each is billed and Azure has no long polling",
  },
  checkQueueName,
  queuesOf: (engine, account) => engine.namespace(namespaceOf(account)),

  planQueue(queues, name, description, place) {
    checkAt(place, () => checkQueueName(name));
    const existing = queues.get(name) as AzureQueue | undefined;
    const attributes = { metadata: [], policies: [], ...existing?.attributes };
    if (description.previous?.metadata) attributes.metadata = [];
    if (description.previous?.policies) attributes.policies = [];
    if (description.metadata) {
      attributes.metadata = Object.entries(description.metadata).map(([key, value]) => [key, String(value)]);
      checkAt(`${place}.metadata`, () => checkMetadata(attributes.metadata));
    }
    if (description.policies) {
      const policies = description.policies.map((policy) => ({ ...policy, id: String(policy.id) }));
      attributes.policies = checkAt(`${place}.policies`, () => checkPolicies(policies));
    }
    return attributes;
  },
  putQueue: putWithPolicy(),

  draftMessage({ body, options }, description, _, place) {
    checkXmlText(body.text, place);
    const bytes = Buffer.byteLength(body.text);
    if (bytes > MAX_TEXT_BYTES)
      throw invalid(place, `the text has ${bytes} bytes, and Azure allows ${MAX_TEXT_BYTES}.`);
    const { ttl } = description;
    const ttlMs = ttl === "never" ? Infinity : (readDuration(ttl, `${place}.ttl`) ?? DEFAULT_TTL_MS);
    checkLifetime(options, ttlMs, "its ttl", place);
    return { body, options: ttlMs === Infinity ? options : Object.assign(options, { ttlMs }) };
  },

  describeQueue(queue) {
    const { metadata, policies } = (queue as AzureQueue).attributes;
    return {
      ...(metadata.length > 0 && { metadata: Object.fromEntries(metadata) }),
      ...(policies.length > 0 && { policies }),
    };
  },

  describeMessage({ message }) {
    const ttlMs = message.expiresAt - message.insertedAt;
    return ttlMs === DEFAULT_TTL_MS ? {} : { ttl: ttlMs === Infinity ? "never" : formatDuration(ttlMs) };
  },
};
