// The seed format, which sends, imports and exports share.
import { allFields, byProtocol, type OtherProtocol } from "../../protocols/parts";
import * as s from "../../util/schema/schema";

export const messageDescription = s.partial({
  /** Exactly one of `text` and `json`. */
  text: s.refined(s.text, { title: 'text. Put it in quotes, or use "json" for an object' }),
  json: s.anything,
  /** Encodes the text in base64, as many consumers expect. */
  base64: s.boolean,
  delay: s.duration,
  /** How long ago it was inserted. */
  age: s.duration,
  dequeueCount: s.integer(0, 2 ** 30),
  ...allFields("messageFields"),
});
export type MessageDescription = s.Infer<typeof messageDescription>;
/** A string is short for `{ text }`. */
export const newMessage = s.either(messageDescription, s.text, 'text, or an object with "text" or "json"');
export type NewMessage = s.Infer<typeof newMessage>;

const seedQueue = s.partial({
  ...allFields("queueFields"),
  messages: s.listOf(newMessage),
  /** How many an export had to leave out. A seed passes over it. */
  damagedMessages: s.count,
});
export type SeedQueue = s.Infer<typeof seedQueue>;

const perRegion = s.refined(
  s.listOf(s.refined(seedQueue, { title: 'a queue\'s description. Messages go under "messages"' })),
  { minItems: 1 },
);
const described = s.either(
  s.either(seedQueue, s.nothing),
  perRegion,
  "a queue's description, or a list of one for each region",
);
/** Their names alone, or descriptions by name. A list of descriptions has one for each region. */
export const seedQueues = s.either(
  s.mapOf(described),
  s.listOf(s.refined(s.text, { title: "a queue's name" })),
  "queues by name, or a list of names",
);
export type SeedQueues = s.Infer<typeof seedQueues>;

const sectionFields = {
  /** The first account's queues. */
  queues: seedQueues,
  /** Other accounts' queues. */
  accounts: s.mapOf(s.partial({ queues: seedQueues })),
};
export const seedSection = s.partial(sectionFields);
const otherSections: Record<OtherProtocol["name"], typeof seedSection> = byProtocol(() => seedSection);
export const seedFields = { ...sectionFields, ...otherSections };
export const seed = s.partial(seedFields);
export type Seed = s.Infer<typeof seed>;

type ExportedSection<Queue> = {
  queues: Record<string, Queue>;
  accounts?: Record<string, { queues: Record<string, Queue> }>;
};
/** The forms of a seed that an export uses. */
export type ExportedSeed = Partial<
  ExportedSection<SeedQueue> & Record<OtherProtocol["name"], ExportedSection<SeedQueue | SeedQueue[]>>
>;

export const seedOptionFields = {
  /** Leaves a queue that exists as it is. Otherwise it gets the seed's settings and messages too. */
  skipExisting: s.boolean,
  /** As at a start: a queue that exists gets no messages, and gets settings only if they differ from the last such seed's. */
  onlyEdits: s.boolean,
  /** Only checks it. */
  dryRun: s.boolean,
};
export type SeedOptions = Partial<s.Values<typeof seedOptionFields>>;

/** How `queuestone import` applies a file in parts that it can resume. */
export const importStep = s.object(
  {
    /** A hash of the file. */
    id: s.refined(s.string, { maxLength: 64 }),
    step: s.oneOf(["begin", "continue", "finish"]),
  },
  {
    /** For "continue": how many of each queue's messages come before these. */
    offsets: s.listOf(s.count),
  },
);
export type ImportStep = s.Infer<typeof importStep>;

export const seedResult = s.object(
  { createdQueues: s.count, skippedQueues: s.count, messages: s.count },
  {
    /** For an import: how many of each queue's messages are stored already, or null if it is skipped. */
    stored: s.listOf(s.either(s.count, s.nothing)),
    isResumed: s.boolean,
    /** For `onlyEdits`: how many got new settings. */
    changedQueues: s.count,
  },
);
export type SeedResult = s.Infer<typeof seedResult>;
