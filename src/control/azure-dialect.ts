import { AZURE_ERRORS } from "../azure/errors";
import { checkMetadata } from "../azure/metadata";
import { type AzureQueue, checkQueueName, DEFAULT_TTL_MS, MAX_TEXT_BYTES, queuesOf } from "../azure/model";
import { checkPolicies } from "../azure/operations/acl";
import { OPERATIONS } from "../azure/operations/table";
import { formatDuration } from "../support/duration";
import type { Dialect } from "./dialect";
import { invalid } from "./errors";
import { checkAt, checkLife, readDuration, refuseFields } from "./input";

export const azureDialect: Dialect = {
  protocol: "azure",
  operations: OPERATIONS.map(({ name }) => name),
  receiveOperation: "GetMessages",
  errors: AZURE_ERRORS,
  checkQueueName,
  accountsOf: (realm) => realm.azureAccounts.map(({ name }) => name),
  queuesOf,

  planQueue(queues, name, description, place) {
    refuseFields(description, ["attributes", "tags", "region"], place, "is for SQS queues");
    checkAt(place, () => checkQueueName(name));
    const existing = queues.get(name) as AzureQueue | undefined;
    const attributes = { metadata: [], policies: [], ...existing?.attributes };
    if (description.metadata) {
      attributes.metadata = Object.entries(description.metadata).map(([key, value]) => [key, String(value)]);
      checkAt(`${place}.metadata`, () => checkMetadata(attributes.metadata));
    }
    if (description.policies) {
      const policies = description.policies.map((policy) => ({ ...policy, id: String(policy.id) }));
      attributes.policies = checkAt(`${place}.policies`, () => checkPolicies(policies));
    }
    return {
      attributes,
      apply: () => (existing?.setAttributes(attributes), existing ?? queues.create(name, attributes)),
    };
  },

  draftMessage({ body, options }, description, _, place) {
    refuseFields(
      description,
      ["group", "attributes", "deduplicationId", "traceHeader", "deadLetteredFrom", "deadLetteredFromRegion"],
      place,
      "is for SQS messages",
    );
    const bytes = Buffer.byteLength(body.text);
    if (bytes > MAX_TEXT_BYTES)
      throw invalid(place, `the text has ${bytes} bytes, and Azure allows ${MAX_TEXT_BYTES}.`);
    const { ttl } = description;
    const ttlMs = ttl === "never" ? Infinity : (readDuration(ttl, `${place}.ttl`) ?? DEFAULT_TTL_MS);
    checkLife(options, ttlMs, "its ttl", place);
    return { body, options: Object.assign(options, { ttlMs }) };
  },

  send(ledger, queue, drafts) {
    ledger.allOrNothing({ messages: drafts }, () => {
      for (const { body, options } of drafts) queue.send(body, options);
    });
    return drafts.length;
  },

  prepareMove: ({ body }) => ({ body, options: {} }),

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
