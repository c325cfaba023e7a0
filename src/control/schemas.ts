// JSON Schemas of the shapes in types.ts. They check every input, and make the OpenAPI description.
import type { Schema } from "@cfworker/json-schema";

export type Fields = Record<string, Schema>;

export const string: Schema = { type: "string" };
export const boolean: Schema = { type: "boolean", title: "true or false" };
export const integer = (minimum?: number, maximum?: number): Schema => ({
  type: "integer",
  minimum,
  maximum,
});
export const listOf = (items: Schema): Schema => ({ type: "array", items });
const mapOf = (additionalProperties: Schema): Schema => ({ type: "object", additionalProperties });

/** A name that ends in "?" is optional. */
export function object(fields: Fields): Schema {
  const entries = Object.entries(fields);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, schema]) => [name.replace("?", ""), schema])),
    required: entries.map(([name]) => name).filter((name) => !name.endsWith("?")),
    additionalProperties: false,
  };
}

export const duration: Schema = { type: "string", title: 'a duration with its unit, such as "31s"' };
/** Unquoted, YAML makes a number of 42 and a boolean of true. */
const scalar: Schema = { type: ["string", "number", "boolean"], title: "text. Put it in quotes" };
const time: Schema = { type: "string", format: "date-time" };
const count = integer(0);
const protocol: Schema = { enum: ["azure", "sqs"] };
const state: Schema = { enum: ["ready", "delayed", "leased"] };
const attribute = object({ DataType: string, "StringValue?": scalar, "BinaryValue?": string });
const attributes = mapOf(attribute);

export const queueFields: Fields = {
  queue: string,
  "protocol?": protocol,
  "account?": string,
  "region?": string,
};
export const filterFields: Fields = { "state?": state, "search?": string };

export const newMessage: Schema = {
  ...object({
    "text?": { ...scalar, title: 'text. Put it in quotes, or use "json" for an object' },
    "json?": {},
    "base64?": boolean,
    "delay?": duration,
    "age?": duration,
    "ttl?": duration,
    "dequeueCount?": integer(0, 2 ** 30),
    "group?": scalar,
    "deduplicationId?": scalar,
    "traceHeader?": string,
    "deadLetteredFrom?": string,
    "deadLetteredFromRegion?": string,
    "attributes?": mapOf({
      ...attribute,
      type: ["string", "number", "boolean", "object"],
      title: 'text, or an object with "DataType"',
    }),
  }),
  type: ["string", "number", "boolean", "object"],
  title: 'text, or an object with "text" or "json"',
};

export const queueDescriptionFields: Fields = {
  "metadata?": mapOf(scalar),
  "policies?": listOf(object({ id: scalar, "start?": string, "expiry?": string, "permissions?": string })),
  "region?": string,
  "attributes?": mapOf({}),
  "tags?": mapOf(scalar),
};

const seedQueue = object({
  ...queueDescriptionFields,
  "messages?": listOf(newMessage),
  "damagedMessages?": count,
});
const seedQueues: Schema = {
  ...mapOf({
    ...seedQueue,
    type: ["object", "null", "array"],
    items: { ...seedQueue, title: 'a queue\'s description. Messages go under "messages"' },
    minItems: 1,
    title: "a queue's description, or a list of one for each region",
  }),
  type: ["object", "array"],
  items: { ...scalar, title: "a queue's name" },
  title: "queues by name, or a list of names",
};

export const importStep: Schema = {
  ...object({
    id: { ...string, maxLength: 64 },
    step: { enum: ["begin", "continue", "finish"] },
    "offset?": count,
  }),
  description: "How `queuestone import` applies a file in parts that it can resume",
};
export const exportAsRecords: Schema = {
  ...boolean,
  description: "Gives JSON Lines instead: an outline, and then pages of messages",
};

export const seedFields: Fields = {
  "queues?": seedQueues,
  "accounts?": mapOf(object({ "queues?": seedQueues })),
  "sqs?": object({ "queues?": seedQueues }),
};

export const faultFields: Fields = {
  "protocol?": protocol,
  "account?": string,
  "operation?": string,
  "queue?": string,
  "error?": string,
  "latency?": duration,
  "reset?": boolean,
  "dropResponse?": boolean,
  "duplicate?": boolean,
  "reorder?": boolean,
  "attempts?": integer(1),
  "calls?": integer(1, 10_000),
  "probability?": { type: "number", minimum: 0, maximum: 1 },
  "seed?": integer(),
};

const serverFields: Fields = {
  version: string,
  strict: boolean,
  accounts: listOf(object({ name: string, "key?": string })),
  "sqs?": object({
    port: count,
    accountId: string,
    "credentials?": object({ accessKeyId: string, secretAccessKey: string }),
  }),
};

export const nothing = object({});
export const counted = object({ count });
export const serverInfo = object(serverFields);
export const sandboxInfo = object({ ...serverFields, id: string, connectionString: string });
export const clockInfo = object({ now: time, offsetMs: integer(), frozen: boolean });
export const faultInfo = object({ id: string, ...faultFields, hits: count, active: boolean });
export const seedResult = object({
  createdQueues: count,
  skippedQueues: count,
  messages: count,
  "stored?": listOf({ type: ["integer", "null"] }),
  "isResumed?": boolean,
});
export const pageOf = (item: Schema): Schema => object({ messages: listOf(item), "nextCursor?": string });

export const queueInfo = object({
  protocol,
  account: string,
  name: string,
  "region?": string,
  counts: object({ ready: count, delayed: count, leased: count, total: count }),
  activity: object({ sent: count, received: count, deleted: count }),
  revision: string,
});

export const messageInfo = object({
  id: string,
  text: string,
  "truncated?": boolean,
  state,
  dequeueCount: count,
  insertedAt: time,
  visibleAt: time,
  expiresAt: { ...time, type: ["string", "null"] },
  "group?": string,
  "attributes?": attributes,
});

export const requestInfo = object({
  id: count,
  time,
  client: string,
  protocol,
  account: string,
  operation: string,
  queue: string,
  callId: string,
  status: count,
  outcome: string,
  "reason?": string,
  "messages?": count,
  "fault?": string,
});

export const transactions = object({
  total: count,
  emptyPolls: count,
  emptyPollShare: { type: "number" },
  operations: mapOf(object({ count, refused: count, emptyPolls: count })),
});

export const failure = object({ error: object({ code: string, message: string }) });
