// The schemas that the OpenAPI document names, and that a generated client therefore has as types.
import * as clock from "../kit/clock/schemas";
import * as explore from "../kit/explore/schemas";
import * as faults from "../kit/faults/schemas";
import * as history from "../kit/history/schemas";
import * as queues from "../kit/queues/schemas";
import * as seeds from "../kit/seeds/schemas";
import { duration } from "../util/schema/schema";
import * as api from "./schemas";

const SCHEMAS = { ...api, ...clock, ...explore, ...faults, ...history, ...queues, ...seeds, duration };

const DESCRIPTIONS = {
  errorResponse: "A refusal. Programs go by its code and its reason, and people by its message.",
  serverInfo: "The version, and how to connect to each protocol that is on.",
  sandboxInfo: "A new sandbox with its keys, which are given out only this once.",
  workerInfo: "One start of a worker, with client settings by which the server knows its calls.",
  nextRun: "A run to make in a new sandbox, or else how the search has ended.",
  plannedFault: "An effect, and the call or step that meets it.",
  explorationResult: "A search that found no failure, with what it covered.",
  explorationFailure: "A search that failed, with its story and a string that replays it.",
  timelineEntry: "One line of an explored run's story.",
  duration: 'A length of time with its unit, such as "500ms", "31s", "1h30m" or "7d".',
  clockInfo: "Message time, and how far it is ahead of real time.",
  clockMove: "Message time after a move, and the messages that expired on the way.",
  nextEvent: "What the passing of time will do next.",
  expiries: "The messages that a move of the clock has expired, or would, counted by queue.",
  workerActivity: "What a client needs in order to keep its own timers in step with message time.",
  faultInfo: "A fault rule, with the number of requests that it has hit.",
  requestInfo: "One request in the log. Its status is 0 if the connection was cut.",
  transactions: "What the real service would bill.",
  trace: "The history of one message, oldest event first.",
  traceEvent: "One thing that happened to a message, and the request that did it.",
  traceGap: "Something that a trace could not see or give, and why.",
  eventCounts: "How many events of each type happened.",
  finding: "A mistake of a queue's consumers that the history shows, with advice.",
  protocol: "A service that is emulated. A request needs it only where two have a queue of the same name.",
  queueInfo: "A queue and its counts.",
  counts: "A queue's messages by state.",
  queueSettings: "The settings that differ from the defaults, and the links to dead-letter queues.",
  queueLink: "The other end of a dead-letter link.",
  messageInfo: "A message in a queue. Its times are message time.",
  messageState: "Whether a message can be received, and if not, why.",
  match: "Where a search was found, with a little of the text around it.",
  messageDescription: "A message to send. It has exactly one of text and json.",
  newMessage: "A message to send, or just its text.",
  seed: "Queues with their settings and messages, by protocol and account.",
  seedSection: "One protocol's part of a seed.",
  seedQueues: "Descriptions of queues by name, or a list of names.",
  seedResult: "What applying a seed did.",
  importStep: "One step of an import that is applied in parts and can be resumed.",
} satisfies Partial<Record<keyof typeof SCHEMAS, string>>;

export const NAMED_SCHEMAS = Object.entries(DESCRIPTIONS).map(([name, description]) => ({
  name,
  description,
  schema: SCHEMAS[name as keyof typeof DESCRIPTIONS],
}));
